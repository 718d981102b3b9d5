package programs

import "context"

func init() {
	catalog = append(catalog,
		Package{
			// conda-forge's build has no promtool.
			Name:     "prometheus",
			Programs: []string{"prometheus", "promtool"},
			Version:  "2.42.0",
			Oldest:   "2.34",
			System: map[string][]string{
				"apt-get": withoutService("prometheus"), "apk": {"prometheus"}, "brew": {"prometheus"},
			},
		},
		Package{Name: "alertmanager", Programs: []string{"alertmanager"}, Oldest: "0.22"},
		Package{
			Name:     "prometheus-alertmanager",
			Programs: []string{"prometheus-alertmanager"},
			Version:  "0.25.0",
			Oldest:   "0.22",
			System:   map[string][]string{"apt-get": withoutService("prometheus-alertmanager")},
		},
	)
}

// withoutService has apt-get stop the service that Debian starts on installing, which would listen on
// every interface from then on.
func withoutService(name string) []string {
	return []string{"--option", "DPkg::Post-Invoke::=systemctl disable --now " + name + " 2>/dev/null || true", name}
}

// Alertmanager returns the path of Alertmanager under its own name or Debian's, installing it if need be.
func Alertmanager(ctx context.Context) (string, error) {
	if found, err := (Finder{}).Installations(ctx, "alertmanager"); err == nil && len(found) > 0 {
		return Path(ctx, "alertmanager")
	}
	return Path(ctx, "prometheus-alertmanager")
}
