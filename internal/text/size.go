package text

import (
	"fmt"
	"strings"
)

// Size returns a number of bytes as people read it: "412 bytes", "1.5 KiB", "25 MiB".
func Size(bytes int64) string {
	switch {
	case bytes == 1:
		return "1 byte"
	case bytes < 1<<10:
		return fmt.Sprint(bytes, " bytes")
	}
	n, units := float64(bytes)/(1<<10), []string{"KiB", "MiB", "GiB"}
	for ; n >= 1<<10 && len(units) > 1; units = units[1:] {
		n /= 1 << 10
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") + " " + units[0]
}
