package seal

import "strings"

// Keyless returns keys for a reader that has none. They open every sentinel without
// verifying it, decrypt nothing, and must not be used to write.
func Keyless() *Keys { return &Keys{keyless: true} }

// IsKeyless reports whether k is from [Keyless].
func (k *Keys) IsKeyless() bool { return k.keyless }

// Compact returns a text without what an editor may add to a long word.
func Compact(text string) string { return strings.Map(dropBlank, text) }
