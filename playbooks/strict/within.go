package strict

import "unicode/utf8"

// stride is how many bytes of a scalar lie between two of its known positions.
const stride = 256

// locate notes where the file has Text character for character.
func (n *Node) locate(start Pos) {
	n.body = append(make([]cell, 0, 1+len(n.Text)/stride), cell{start.Line, start.Col})
	for from := 0; from+stride <= len(n.Text); from += stride {
		n.body = append(n.body, n.after(n.body[len(n.body)-1], n.Text[from:from+stride]))
	}
}

// cell is a [Pos] in the node's file.
type cell struct{ line, col int }

// after returns where a part of Text ends. Each of its lines starts in the same column.
func (n *Node) after(at cell, part string) cell {
	for i := range len(part) {
		if part[i] == '\n' {
			at = cell{at.line + 1, n.body[0].col}
		} else if utf8.RuneStart(part[i]) {
			at.col++
		}
	}
	return at
}

// Within returns the position of the byte at offset in Text, or that of the
// node where folding or escapes make it uncertain.
func (n *Node) Within(offset int) Pos {
	known := offset / stride
	if offset < 0 || offset > len(n.Text) || known >= len(n.body) {
		return n.Pos
	}
	at := n.after(n.body[known], n.Text[known*stride:offset])
	return Pos{n.Pos.File, at.line, at.col}
}
