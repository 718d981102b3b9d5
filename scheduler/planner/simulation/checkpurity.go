package simulation

import (
	"errors"
	"hash/maphash"
	"reflect"
	"time"
)

// planIsPure plans again from the same snapshot. A planner that changed the snapshot the first time
// either changes it again or plans something else.
func planIsPure(k *checker, m moment) error {
	pass, ok := m.(*planned)
	if !ok || k.w.passes%k.scrutiny != 0 {
		return nil
	}
	before := fingerprint(reflect.ValueOf(pass.snapshot))
	again := k.w.plan(pass.snapshot, pass.at)
	if fingerprint(reflect.ValueOf(pass.snapshot)) != before {
		return errors.New("planning changes the snapshot")
	}
	if !reflect.DeepEqual(again, pass.result) {
		return errors.New("the same snapshot gives another plan")
	}
	return nil
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint sums up all that a value reaches.
func fingerprint(v reflect.Value) (sum uint64) {
	const prime = 1099511628211
	switch {
	case !v.IsValid() || v.Type() == reflect.TypeFor[*time.Location]():
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return fingerprint(v.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			sum = sum*prime + fingerprint(v.Field(i))
		}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			sum = sum*prime + fingerprint(v.Index(i)) + 1
		}
	case v.Kind() == reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			sum += maphash.Comparable(fingerprintSeed,
				[2]uint64{fingerprint(entries.Key()), fingerprint(entries.Value())})
		}
	case v.Kind() == reflect.String:
		return maphash.String(fingerprintSeed, v.String())
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case !v.IsZero():
		return 1
	}
	return sum
}
