package maintenance

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

const maxPodSelectors = 100

// Check refuses drain criteria that are not valid.
func (d *DrainSpec) Check() error {
	return FirstError(
		checkPodSelectors("drain.groups", d.Groups),
		checkPodSelectors("drain.leave", d.Leave),
		checkPodSelectors("drain.waitFor", d.WaitFor),
	)
}

func checkPodSelectors(field string, selectors []PodSelector) error {
	if len(selectors) > maxPodSelectors {
		return WrongField(field, "has more than 100 entries")
	}
	for i, s := range selectors {
		at := Item(field, i)
		if len(s.Namespaces) == 0 && s.Selector == "" {
			return WrongField(at, `needs namespaces or a selector, since an empty value never means every pod; `+
				`for example {"selector": "app=ceph"}`)
		}
		for n, namespace := range s.Namespaces {
			if len(validation.IsDNS1123Label(namespace)) > 0 {
				return InvalidField(Item(at+".namespaces", n), namespace, "is not a namespace's name", "kube-system")
			}
		}
		if err := CheckSelector(at+".selector", s.Selector); err != nil {
			return err
		}
	}
	return nil
}

// storedFields returns the fields of a struct that are set, by their JSON names, which are the API's.
// Going by the stored form means that a field added later cannot be overlooked.
func storedFields(value any) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if data, err := json.Marshal(value); err == nil {
		_ = json.Unmarshal(data, &fields)
	}
	return fields
}

// firstSet names the first field of a struct that is set, or "" if none is.
func firstSet(value any) string {
	fields := storedFields(value)
	if len(fields) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(fields)))
}
