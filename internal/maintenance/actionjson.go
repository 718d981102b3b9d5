package maintenance

import "encoding/json"

// Document is a JSON object whose shape one kind of action knows. It always encodes with its keys in
// order, so that Postgres, which reorders them, cannot make it seem to have changed.
type Document map[string]any

// DocumentOf converts a struct of plain values. It is never nil.
func DocumentOf(value any) Document {
	var document Document
	text, _ := json.Marshal(value) // Plain values always encode.
	if json.Unmarshal(text, &document) != nil || document == nil {
		return Document{}
	}
	return document
}

// Into fills in a struct.
func (d Document) Into(value any) error {
	text, err := json.Marshal(d)
	return FirstError(err, json.Unmarshal(text, value))
}

// flatten writes out each field that is set: text as it is, and anything else as JSON.
func (d Document) flatten(into map[string]string, path string) {
	for name, value := range d {
		text, plain := value.(string)
		if !plain {
			encoded, _ := json.Marshal(value) // It was decoded from JSON.
			text = string(encoded)
		}
		if text != "" {
			into[path+"."+name] = text
		}
	}
}

// commonFields is an Action without its methods.
type commonFields Action

// MarshalJSON puts the settings under the kind's name.
func (a *Action) MarshalJSON() (_ []byte, err error) {
	fields := storedFields((*commonFields)(a))
	if a.Settings != nil {
		if fields[a.Kind], err = json.Marshal(a.Settings); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// UnmarshalJSON takes the field that is named after a declared kind for the settings.
func (a *Action) UnmarshalJSON(text []byte) error {
	var fields Document
	if err := FirstError(json.Unmarshal(text, (*commonFields)(a)), json.Unmarshal(text, &fields)); err != nil {
		return err
	}
	for kind := range declaredTraits {
		if settings, set := fields[kind].(map[string]any); set {
			a.Kind, a.Settings = kind, settings
		}
	}
	return nil
}
