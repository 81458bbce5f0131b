package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// mask is the one way by which a text of a past run gets into a script.
type mask struct {
	redact  func(string) string
	aliases *aliases // nil keeps people's names
}

func (m mask) text(s string) string {
	if m.redact != nil && s != "" {
		s = m.redact(s)
	}
	if m.aliases != nil {
		s = m.aliases.replace(s)
	}
	return s
}

// value is text for each string of a value. A person in it goes by their address, as all do
// on the ticket in memory.
func (m mask) value(data run.JSON) run.JSON {
	if data == nil {
		return nil
	}
	v, _ := eval.Decode(data) // It was stored as JSON.
	eachPerson(v, func(p run.Person, object map[string]any) {
		if p.Email != "" {
			object["id"] = strings.ToLower(p.Email)
		}
	})
	v, _ = eval.Rewrite(v, m.text)
	return eval.Encode(v)
}

// normal returns a value in the one spelling that [mask.value] has.
func normal(data run.JSON) run.JSON { return mask{}.value(data) }

// address returns the name by which a case knows a person.
func (m mask) address(p run.Person) string {
	if p.Email == "" && p.ID != "" && m.aliases != nil {
		return m.aliases.address(p.ID, p.Name)
	}
	return m.text(cmp.Or(p.Email, p.ID))
}

// eachPerson finds the people in a value, by the keys that docket gives them.
func eachPerson(v any, found func(run.Person, map[string]any)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachPerson(item, found)
		}
	case map[string]any:
		var p run.Person
		if v["id"] != nil && v["role"] != nil && json.Unmarshal(eval.Encode(v), &p) == nil {
			found(p, v)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachPerson(v[key], found)
		}
	}
}

// peopleIn returns all whom a run and its ticket know.
func peopleIn(past Past) (people []run.Person) {
	for _, data := range []run.JSON{eval.Encode(past.Run), eval.Encode(past.Ticket)} {
		v, _ := eval.Decode(data)
		eachPerson(v, func(p run.Person, _ map[string]any) { people = append(people, p) })
	}
	return people
}

// aliases replaces names word by word, and every mail address. The same word or address
// always gets the same alias, and no two get one.
type aliases struct {
	names  map[string]string // of people, by their address or else their id
	places map[string]int    // of each word in its name, by the word in lower case
	kept   map[string]bool   // the words and addresses that stay
	joined []string          // the names in scripts that put no blanks between words

	given map[string]string // by word or address, in lower case
	taken map[string]bool   // the aliases, in lower case
}

var (
	firstNames = strings.Fields("Alex Blair Casey Devon Emery Finley Harper Jordan Morgan Quinn Riley Taylor")
	lastNames  = strings.Fields("Doe Roe Bloggs Poe Moe Loe")

	// token matches a mail address, or else a word.
	token = lazy.Regexp(`[\pL\pN][\pL\pM\pN._%+-]*@(?:[\pL\pN-]+\.)+\pL{2,}|[\pL\pM\pN]+`)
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
				a.joined = append(a.joined, word)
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
		if strings.Contains(text, name) && !a.kept[name] {
			text = strings.ReplaceAll(text, name, a.word(name))
		}
	}
	return token.ReplaceAllStringFunc(text, func(word string) string {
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
	})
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
