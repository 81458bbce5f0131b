package plain

import "testing"

func TestPrinted(t *testing.T) {
	for _, c := range []struct{ name, printed, want string }{
		{"colours", "\x1b[1;31mred\x1b[0m \x1b[38:2::1:2:3mgrün ✓\x1b[m", "red grün ✓"},
		{"tput sgr0", "a\x1b(B\x1b[mb\x1b[m\x0f", "ab"},
		{"a link", "\x1b]8;;https://example.com/Ü\x1b\\docs\x1b]8;;\a!", "docs!"},
		{"a title", "\x1b]0;Übung\aready", "ready"},
		{"the cursor", "\x1b[?25l\x1b7\x1b[2Kok\x1b8\x1b[?25h", "ok"},
		{"a sequence that is never closed", "a\x1b]0;title\nb\x1b", "a\nb"},
		{"a progress bar", "get\n 10%\r 50%\r100%\ndone\r", "get\n100%\ndone\r"},
		{"a spinner", "⠋\x1b[1G\x1b[0K⠙\x1b[1G\x1b[0Kadded 3\n|\b/\bok\a", "added 3\nok"},
		{"a manual's bold", "Ä\bÄ_\bb\n\bc", "Äb\nc"},
		{"Windows line ends", "a\r\nb\r\r\n", "a\r\nb\r\r\n"},
		{"separators", "\x1b[0ma\x00b\x1fc\td", "a\x00b\x1fc\td"},
		{"what is not UTF-8", "caf\xe9\x1b[0m au lait", "caf\ufffd au lait"},
		{"what only looks like a sequence", `[31m \033[0m`, `[31m \033[0m`},
	} {
		if got := Printed(c.printed); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
