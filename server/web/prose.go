package web

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var (
	// foreignText comes before the words of a hook, a script or a person in one of the API's messages.
	foreignText = regexp.MustCompile(`(action \S+|reported|after it) failed: `)
	// term is a quotation, an ID after its noun, or a word without the punctuation that follows it.
	term = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + nounAndID.String() + `|[^\s"(),;']*[^\s"(),;'.:]`)
	// phrases read badly when their words are replaced one by one.
	phrases = strings.NewReplacer(
		"has yet to call :complete", "has yet to report back", "call :complete on", "press “Mark done” on",
		"call :", "use :",
	)
	buttons = map[string]string{
		":approve": "Approve", ":resume": "Resume", ":pause": "Pause", ":startNow": "Start now",
		":rollback": "Roll back", ":cancel": "Cancel window", ":complete": "End soak", ":retry": "Retry",
		":release": "Release", ":skip": "Skip",
	}
	constants = []map[string]int32{
		v1.Window_State_value, v1.Window_ChangeType_value, v1.Task_State_value, v1.Step_Phase_value,
	}
)

// prose fits one of the API's messages to the page: times go into the viewer's zone, verbs become buttons,
// resources get their titles and fields their labels. It only rewords, so what it does not know is shown as it is.
func (v *visit) prose(message string) string {
	message = phrases.Replace(message)
	own := foreignText.Split(message, 2)[0]
	var out strings.Builder
	done := 0
	for _, at := range term.FindAllStringIndex(message, -1) {
		if at[0] < done {
			continue
		}
		before, word := message[:at[0]], message[at[0]:at[1]]
		var repeated string
		reworded := cmp.Or(v.timeIn(word), quoted(buttons[word]))
		// A PodDisruptionBudget's rule is quoted as its author wrote it.
		ofKubernetes := strings.HasSuffix(before, "(") && strings.HasPrefix(message[at[1]:], ": ")
		if reworded == "" && at[0] < len(own) && !ofKubernetes {
			reworded, repeated = v.mentionByID(word)
			reworded = cmp.Or(reworded, v.mention(word), plainWord(word))
		}
		if reworded == "" {
			continue
		}
		if before == "" || strings.HasSuffix(before, ". ") {
			reworded = capital(reworded)
		}
		out.WriteString(before[done:] + reworded)
		done = len(message) - len(strings.TrimPrefix(message[at[1]:], repeated))
	}
	return out.String() + message[done:]
}

// timeIn is "" for a word that is not a time.
func (c clock) timeIn(word string) string {
	if t, err := time.Parse(time.RFC3339, strings.Trim(word, `"`)); err == nil {
		return c.moment(t)
	}
	return ""
}

// plainWord is "" for a word that is not peculiar to the API.
func plainWord(word string) string {
	for _, values := range constants {
		if _, known := values[word]; known {
			return strings.ToLower(words(word))
		}
	}
	switch {
	case word == "exclusions":
		return "freezes"
	case isFieldPath(word):
		return quoted(labelOf(word))
	default:
		return ""
	}
}

// eventText takes an edit's values from its changes, since they may be the user's own text.
func (v *visit) eventText(e *v1.Event) string {
	text, rest := "", e.GetMessage()
	for _, c := range e.GetChanges() {
		change := maintenance.FieldChange{Field: c.GetField(), OldValue: c.GetOldValue(), NewValue: c.GetNewValue()}
		if before, after, found := strings.Cut(rest, change.String()); found {
			change.Field = quoted(labelOf(change.Field))
			change.OldValue, change.NewValue = v.changedValue(change.OldValue), v.changedValue(change.NewValue)
			text, rest = text+v.prose(before)+change.String(), after
		}
	}
	return cmp.Or(text+v.prose(rest), e.GetType())
}

func quoted(name string) string {
	if name == "" {
		return ""
	}
	return "“" + name + "”"
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
