package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"docket/internal/lazy"
)

// maxMessage is the size of the largest message that is read.
const maxMessage = 16 << 20

var errTooLarge = fmt.Errorf("its reply is larger than %d MiB", maxMessage>>20)

// scan finds the messages in what a server prints, wherever they start and however
// many lines they have. It gives the SDK's share to pass, and all else to log.
func (w *wire) scan(r io.Reader, log io.Writer, pass func([]byte)) error {
	pieces := bufio.NewScanner(r)
	pieces.Buffer(nil, maxMessage)
	pieces.Split(splitJSON)
	margin, afterMessage := true, false
	for pieces.Scan() {
		piece := pieces.Bytes()
		m, isMessage := parseMessage(piece)
		switch {
		case isMessage:
			if share := w.heard(m); share != nil {
				pass(share)
			}
		case margin && startOfReply().Match(piece) && !json.Valid(piece):
			w.fail(current, fmt.Errorf("its reply is not JSON: %s", excerpt(piece)))
		case afterMessage && len(bytes.TrimSpace(piece)) == 0:
		default:
			_, _ = log.Write(piece)
		}
		margin, afterMessage = isMessage || bytes.HasSuffix(piece, []byte("\n")), isMessage
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		w.fail(current, errTooLarge)
		return errTooLarge
	}
	return pieces.Err()
}

// startOfReply matches JSON that was meant as a reply, such as one with Python's NaN in it.
var startOfReply = lazy.Regexp(`^\{\s*("(jsonrpc|id)"\s*:[^,]*,\s*)+"(result|error)"|^\{"result":.*"jsonrpc"`)

// splitJSON is a [bufio.SplitFunc] whose pieces are JSON objects, and the text between them.
func splitJSON(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '{')
	if end < 0 {
		end = len(data)
	} else if end == 0 {
		end = endOfObject(data, atEOF)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// endOfObject returns the length of the object that data starts with, or of the
// text that only looks like one. It is 0 if more must be read to tell.
func endOfObject(data []byte, atEOF bool) int {
	line := bytes.IndexByte(data, '\n') + 1
	if line == 0 && !atEOF && !bytes.HasSuffix(data, []byte("}")) {
		return 0 // or a long message would be parsed anew after each read
	}
	var object json.RawMessage
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&object)
	switch unfinished := errors.Is(err, io.ErrUnexpectedEOF); {
	case err == nil:
		return len(object)
	case unfinished && !atEOF && !bytes.Contains(data, []byte("\n{")):
		return 0
	case line == 0:
		line = len(data)
	}
	if next := bytes.IndexByte(data[1:line], '{'); next >= 0 && !startOfReply().Match(data[:line]) {
		return 1 + next // a message may follow on the same line
	}
	return line
}
