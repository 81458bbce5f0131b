package replay

import (
	"cmp"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"docket/internal/lazy"
	"docket/playbooks/run"
)

// aliases replaces names word by word, and every mail address. The same word or address
// always gets the same alias, and no two get one.
type aliases struct {
	names  map[string]string // of people, by their address or else their id
	places map[string]int    // of each word in its name, by the word in lower case
	kept   map[string]bool   // the words and addresses that stay
	joined []*regexp.Regexp  // the names in scripts that put no blanks between words

	given map[string]string // by word or address, in lower case
	taken map[string]bool   // the aliases, in lower case
}

const mailAddress = `[\pL\pN][\pL\pM\pN._%+'-]*@(?:[\pL\pN-]+\.)+\pL{2,}`

var (
	firstNames = strings.Fields("Alex Blair Casey Devon Emery Finley Harper Jordan Morgan Quinn Riley Taylor")
	lastNames  = strings.Fields("Doe Roe Bloggs Poe Moe Loe")

	// token matches a mail address, or else a word.
	token = lazy.Regexp(mailAddress + `|[\pL\pM\pN]+`)

	// escape matches a character as a URL, JSON or HTML spells it, once or several times over.
	escape = lazy.Regexp(`%(?:25)*[[:xdigit:]]{2}|\\+(?:u[[:xdigit:]]{4}|[nrt])|&#?\w{2,8};`)
)

func newAliases(people []run.Person, kept string) *aliases {
	a := &aliases{
		names: map[string]string{}, places: map[string]int{}, kept: map[string]bool{},
		given: map[string]string{}, taken: map[string]bool{},
	}
	for _, word := range token.FindAllString(strings.ToLower(kept), -1) {
		a.kept[word] = true
	}
	for _, p := range people {
		if p.Role == run.Bot || p.Role == run.Agent {
			continue
		}
		a.names[strings.ToLower(cmp.Or(p.Email, p.ID))] = p.Name
		for i, word := range token.FindAllString(p.Name, -1) {
			if strings.ContainsFunc(word, unspaced) {
				a.joined = append(a.joined, regexp.MustCompile(word)) // It has only letters.
			}
			if utf8.RuneCountInString(word) > 1 && strings.ContainsFunc(word, unicode.IsLetter) {
				a.places[strings.ToLower(word)] = i
			}
		}
	}
	return a
}

func unspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func (a *aliases) replace(text string) string {
	for _, name := range a.joined {
		if !a.kept[name.String()] {
			text = replaceEscaped(text, name, a.word)
		}
	}
	text = replaceEscaped(text, token(), a.alias)
	if !escape.MatchString(text) {
		return text
	}
	// What looks like an escape may be none, as in C:\Users\tom.
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if strings.HasSuffix(word, "@example.com") {
			return word
		}
		return a.alias(word)
	})
}

// alias returns what stands for a token.
func (a *aliases) alias(word string) string {
	key := strings.ToLower(word)
	_, isName := a.places[key]
	switch short := utf8.RuneCountInString(word) <= 2; {
	case a.kept[key] || a.taken[key]:
	case strings.Contains(word, "@"):
		return a.address(key, a.names[key])
	case isName && word != key:
		return a.word(key)
	case isName && !short: // Otherwise it is most likely an ordinary word, such as "an" or "do".
		return strings.ToLower(a.word(key))
	}
	return word
}

// replaceEscaped replaces the matches in a text once that is unescaped. The rest keeps its
// spelling, and so does the @ of an address.
func replaceEscaped(text string, re *regexp.Regexp, with func(string) string) string {
	plain, from := unescape(text)
	var out strings.Builder
	done := 0
	for _, m := range re.FindAllStringIndex(plain, -1) {
		word := plain[m[0]:m[1]]
		other := with(word)
		if other == word {
			continue
		}
		if i := m[0] + strings.IndexByte(word, '@'); i >= m[0] {
			other = strings.Replace(other, "@", text[from[i]:from[i+1]], 1)
		}
		out.WriteString(text[done:from[m[0]]] + other)
		done = from[m[1]]
	}
	return out.String() + text[done:]
}

// unescape returns a text without its escapes, and where each byte of that, and its end, are from.
func unescape(text string) (plain string, from []int) {
	var out []byte
	done := 0
	keep := func(end int) {
		for ; done < end; done++ {
			out, from = append(out, text[done]), append(from, done)
		}
	}
	for _, m := range escape().FindAllStringIndex(text, -1) {
		keep(m[0])
		for _, b := range []byte(meaningOf(text[m[0]:m[1]])) {
			out, from = append(out, b), append(from, m[0])
		}
		done = m[1]
	}
	keep(len(text))
	return string(out), append(from, done)
}

// meaningOf returns what a match of escape stands for. What stands for nothing parts words.
func meaningOf(escaped string) (meant string) {
	switch escaped[0] {
	case '%':
		meant, _ = url.PathUnescape("%" + escaped[len(escaped)-2:])
	case '\\':
		meant, _ = strconv.Unquote(`"\` + strings.TrimLeft(escaped, `\`) + `"`)
	default:
		meant = strings.TrimPrefix(html.UnescapeString(escaped), escaped)
	}
	return cmp.Or(meant, " ")
}

// word returns the alias of a word of a name.
func (a *aliases) word(key string) string {
	pool := firstNames
	if a.places[key] > 0 {
		pool = lastNames
	}
	return a.give(key, func(n int) string { return pool[n%len(pool)] + suffix(n/len(pool)) })
}

// address returns the alias of an address or an id, which goes with that of its owner's name.
func (a *aliases) address(key, name string) string {
	local := "someone"
	if first := strings.ToLower(token.FindString(name)); first != "" && !strings.Contains(first, "@") {
		local = strings.ToLower(a.word(first))
	}
	return a.give("<"+key+">", func(n int) string { return local + suffix(n) + "@example.com" })
}

// give returns the alias of a key. A new one is the first of a series that is nobody's.
func (a *aliases) give(key string, series func(n int) string) string {
	for n := 0; a.given[key] == ""; n++ {
		alias := series(n)
		lower := strings.ToLower(alias)
		_, isName := a.places[lower]
		_, isAddress := a.names[lower]
		if !isName && !isAddress && !a.taken[lower] && !a.kept[lower] {
			a.given[key], a.taken[lower] = alias, true
		}
	}
	return a.given[key]
}

func suffix(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n + 1)
}
