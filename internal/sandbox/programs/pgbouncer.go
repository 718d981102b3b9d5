package programs

func init() {
	catalog = append(catalog, Package{
		// conda-forge has no build.
		Name:     "pgbouncer",
		Programs: []string{"pgbouncer"},
		Version:  "1.18.0",
		Oldest:   "1.14",
		Dirs:     []string{"/usr/sbin"},
		System: map[string][]string{
			"apt-get": withoutService("pgbouncer"), "dnf": {"pgbouncer"}, "apk": {"pgbouncer"}, "brew": {"pgbouncer"},
		},
		RefusesRoot: true,
	})
}
