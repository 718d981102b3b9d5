package programs

func init() {
	catalog = append(catalog,
		Package{
			// The guest is made of Debian's packages, so no other system's manager is listed.
			Name:     "guest-tools",
			Programs: []string{"qemu-system-x86_64", "qemu-img", "socat", "fakeroot", "kmod", "ssh-keygen"},
			Version:  "7.2",
			Oldest:   "6.2",
			System: map[string][]string{
				"apt-get": {"qemu-system-x86", "qemu-utils", "socat",
					"fakeroot", "kmod", "openssh-client", "e2fsprogs"},
			},
		},
		Package{
			Name:              "kubelet",
			Programs:          []string{"kubelet"},
			Version:           kubernetesVersion,
			Oldest:            kubernetesVersion,
			Conda:             []string{"kubernetes-node"},
			KubernetesRelease: true,
			ForGuest:          true,
		},
	)
}
