package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAScriptsConfigNeedsOnlyItsWayToClickUp(t *testing.T) {
	for source, fault := range map[string]string{
		`clickup: { token: pk_1_A }`: "",
		"clickup: { token: pk_1_A }\nkey: ${NOT_HERE}\nsecrets: { a: \"${NOT_HERE}\" }": "",

		`clickup: { token: pk_1_A, url: "${NOT_HERE}" }`:    "NOT_HERE is not set",
		`clickup: { token: pk_1_A, ulr: "https://a.test" }`: `unknown key "ulr"`,
		`clickup: { workspace: "1" }`:                       "has no token",
		"clickup: { token: pk_1_A }\nignoreWords: [a b]":    "not one control word",
	} {
		path := filepath.Join(t.TempDir(), "docket.yaml")
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		switch c, err := LoadClickUp(path, true); {
		case fault == "" && (err != nil || c.ClickUp.Token != "pk_1_A" || c.Key != ""),
			fault != "" && (err == nil || !strings.Contains(err.Error(), fault)):
			t.Errorf("%s: got %v, want %q", source, err, fault)
		}
	}
}
