package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
)

// The ways in which the puppet can differ, each after the server that does so.
const (
	thinkTags        = "think-tags"        // vLLM and llama.cpp without a parser: the thinking opens the text
	reasoningContent = "reasoning-content" // DeepSeek: it comes with calls, and must go back
	thoughtSignature = "thought-signature" // Gemini: likewise, in the first call
	refusesReasoning = "refuses-reasoning" // Cerebras, and DeepSeek's first reasoner: it must not go back
	hiddenTokens     = "hidden-tokens"     // Gemini: only the total counts the thinking
	contentParts     = "content-parts"     // Mistral: the text is a list, with the thinking in it
	bareCalls        = "bare-calls"        // llama.cpp and Gemini: arguments are an object, and the id is empty
	mistralRules     = "mistral-rules"     // ids of nine characters, and no user's message after a result
	noFormat         = "no-format"         // DeepSeek: no json_schema
	fewKeywords      = "few-keywords"      // Gemini: a tool's schema has one type for each value, and no const
	newLimit         = "new-limit"         // OpenAI's reasoning models: no max_tokens
	responsesOnly    = "responses-only"    // OpenAI's newest: no tools in Chat Completions
	boundThinking    = "bound-thinking"    // Anthropic: thinking is signed together with the instructions and tools
)

func (w *world) dialect(quirks []string) {
	known := []string{
		thinkTags, reasoningContent, thoughtSignature, refusesReasoning, hiddenTokens, contentParts, bareCalls,
		mistralRules, noFormat, fewKeywords, newLimit, responsesOnly, boundThinking,
	}
	for _, quirk := range quirks {
		if !slices.Contains(known, quirk) {
			w.ts.Fatalf("there is no quirk %q", quirk)
		}
	}
	w.puppet.mu.Lock()
	defer w.puppet.mu.Unlock()
	w.puppet.quirks = quirks
}

type jsonObject = map[string]any

// modelRequest is a request in any API, and the quirks that it meets.
type modelRequest struct {
	path   string
	body   jsonObject
	quirks []string
}

func (r modelRequest) has(quirk string) bool { return slices.Contains(r.quirks, quirk) }

// signature is what Anthropic's thinking is bound to.
func (r modelRequest) signature() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.body["system"], r.body["tools"])))
}

// ServeHTTP does not count a request that it refuses for its form.
func (p *puppet) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	p.mu.Lock()
	r := modelRequest{path: request.URL.Path, quirks: p.quirks}
	p.mu.Unlock()
	_ = json.Unmarshal(body, &r.body)
	if objection := r.objection(); objection != "" {
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(jsonObject{"error": jsonObject{"message": objection}})
		return
	}
	var said utterance
	switch reply := p.next(body); reply[0] {
	case "hangs":
		<-request.Context().Done()
		return
	case "fails":
		status, _ := strconv.Atoi(reply[1])
		w.Header().Set("Retry-After-Ms", "1")
		http.Error(w, `{"error":{"message":"not now"}}`, status)
		return
	case "refuses":
		said.ending = "refusal"
	case "ends":
		said.ending, said.text = reply[1], slices.Concat(reply[2:], []string{""})[0]
	case "says":
		said.text = reply[1]
	case "calls":
		said.calls = slices.Collect(slices.Chunk(reply[1:], 2))
	}
	if r.has(thinkTags) {
		said.text = "<think>\nIt could be {\"risk\":\"unheard of\"}.\n</think>\n\n" + said.text
	}
	write := map[string]func(utterance) jsonObject{
		"/v1/messages": r.asAnthropic, "/v1/chat/completions": r.asChat, "/v1/responses": r.asResponses,
		"/api/chat": r.asOllama,
	}
	_ = json.NewEncoder(w).Encode(write[r.path](said))
}

// utterance is a reply in no API. Each call is a name and its arguments.
type utterance struct {
	text, ending string
	calls        [][]string
}

func (u utterance) endsIn(afterText, afterCalls string) string {
	if u.calls != nil {
		return afterCalls
	}
	return cmp.Or(u.ending, afterText)
}

func (r modelRequest) asAnthropic(u utterance) jsonObject {
	blocks := []jsonObject{}
	if r.has(boundThinking) {
		blocks = append(blocks, jsonObject{"type": "thinking", "thinking": "", "signature": r.signature()})
	}
	if u.text != "" {
		blocks = append(blocks, jsonObject{"type": "text", "text": u.text})
	}
	for i, call := range u.calls {
		blocks = append(blocks, jsonObject{
			"type": "tool_use", "id": fmt.Sprint("call", i), "name": call[0], "input": json.RawMessage(call[1]),
		})
	}
	return jsonObject{
		"content": blocks, "stop_reason": u.endsIn("end_turn", "tool_use"),
		"usage": jsonObject{"input_tokens": 1000, "output_tokens": 100},
	}
}

func (r modelRequest) asOllama(u utterance) jsonObject {
	var calls []jsonObject
	for _, call := range u.calls {
		calls = append(calls, jsonObject{
			"function": jsonObject{"name": call[0], "arguments": json.RawMessage(call[1])},
		})
	}
	return jsonObject{
		"message": jsonObject{"role": "assistant", "content": u.text, "tool_calls": calls},
		"done":    true, "done_reason": u.endsIn("stop", "stop"), "prompt_eval_count": 1000, "eval_count": 100,
	}
}

// What the puppet thinks, and wants back.
const thought, sealedThought = "Let me see.", "c2VhbGVk"

func (r modelRequest) asChat(u utterance) jsonObject {
	var calls []jsonObject
	for i, call := range u.calls {
		calls = append(calls, jsonObject{
			"id": fmt.Sprint("call", i), "type": "function",
			"function": jsonObject{"name": call[0], "arguments": call[1]},
		})
		if r.has(bareCalls) {
			calls[i]["id"], calls[i]["function"] = "", jsonObject{
				"name": call[0], "arguments": json.RawMessage(call[1]),
			}
		} else if r.has(mistralRules) {
			calls[i]["id"] = fmt.Sprintf("call%05d", i)
		}
		if r.has(thoughtSignature) && i == 0 {
			calls[i]["extra_content"] = jsonObject{"google": jsonObject{"thought_signature": sealedThought}}
		}
	}
	message := jsonObject{"role": "assistant", "content": nil, "refusal": nil, "tool_calls": calls}
	if r.has(contentParts) {
		thinking := jsonObject{"type": "thinking", "thinking": []jsonObject{{"type": "text", "text": thought}}}
		message["content"] = []jsonObject{thinking, {"type": "text", "text": u.text}}
	} else if u.text != "" {
		message["content"] = u.text
	}
	if r.has(reasoningContent) || r.has(refusesReasoning) {
		message["reasoning_content"] = thought
	}
	usage := jsonObject{"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
	if r.has(hiddenTokens) {
		usage = jsonObject{"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 4000}
	}
	return jsonObject{
		"choices": []jsonObject{{"message": message, "finish_reason": u.endsIn("stop", "tool_calls")}}, "usage": usage,
	}
}

func (r modelRequest) asResponses(u utterance) jsonObject {
	items := []jsonObject{{"type": "reasoning", "id": "rs_1", "summary": []any{}}}
	if slices.Contains(listIn(r.body["include"]), any("reasoning.encrypted_content")) {
		items[0]["encrypted_content"] = sealedThought
	}
	if u.text != "" {
		items = append(items, jsonObject{
			"type": "message", "role": "assistant", "content": []jsonObject{{"type": "output_text", "text": u.text}},
		})
	}
	for i, call := range u.calls {
		items = append(items, jsonObject{
			"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": fmt.Sprint("call", i),
			"name": call[0], "arguments": call[1],
		})
	}
	reply := jsonObject{
		"status": "completed", "output": items,
		"usage": jsonObject{"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
	}
	if u.ending != "" {
		reply["status"], reply["incomplete_details"] = "incomplete", jsonObject{"reason": u.ending}
	}
	return reply
}
