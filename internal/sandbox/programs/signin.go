package programs

func init() {
	catalog = append(catalog,
		Package{
			// Debian's dex is another program, and conda-forge has none.
			Name:     "dex",
			Programs: []string{"dex"},
			Version:  "2.45.1",
			Oldest:   "2.45",
			GoModule: "tools/dex",
		},
		Package{
			// Installing it would start a server on every interface.
			Name:     "nginx",
			Programs: []string{"nginx"},
			Version:  "debian",
			Oldest:   "1.18",
			Dirs:     []string{"/usr/sbin"},
			Unpacked: []string{"nginx"},
		},
	)
}
