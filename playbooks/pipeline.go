package playbooks

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/agentix"
	"docket/playbooks/internal/format"
	"docket/playbooks/strict"
)

// An openagentix pipeline has a loader of its own, and starts from an event in
// place of an input. From then on it is a playbook like any other.

func parsePipeline(file, source string, names *Names) (*Playbook, strict.Faults) {
	pipeline, faults := agentix.Load(file, source, names)
	if pipeline == nil {
		return nil, faults
	}
	b := bundle{Markdown: format.IsMarkdown(file), Source: agentix.Normal(source)}
	return b.bindPipeline(pipeline, b.encode()), faults
}

func (b bundle) reloadPipeline(name string, data []byte) (*Playbook, error) {
	pipeline, err := agentix.Reload(name, b.Source)
	if err != nil {
		return nil, err
	}
	return b.bindPipeline(pipeline, data), nil
}

func (b bundle) bindPipeline(pipeline *agentix.Pipeline, data []byte) *Playbook {
	p := b.bind(&pipeline.Playbook, data, "")
	p.pipeline = pipeline
	return p
}

// ParseGiven is [memory.ParseGiven], except that a pipeline takes JSON as
// openagentix does: it is a CloudEvent, or else the data of a manual one.
func (p *Playbook) ParseGiven(file string, data []byte) (memory.Given, strict.Faults) {
	text, faults := strict.Text(file, data)
	if p.pipeline == nil || faults.Failed() || !json.Valid([]byte(text)) && !strings.EqualFold(filepath.Ext(file), ".json") {
		return memory.ParseGiven(file, data)
	}
	event, err := agentix.Local([]byte(text))
	if err != nil {
		faults.Errorf(strict.Pos{File: file}, "the event is not JSON: %v", err)
	}
	return memory.Given{Setting: memory.Setting{Input: event}}, faults
}
