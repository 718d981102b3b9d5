package programs

import (
	"context"
	"path/filepath"
)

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
			Programs:          []string{"kubelet", "kubeadm"},
			Version:           kubernetesVersion,
			Oldest:            kubernetesVersion,
			Conda:             []string{"kubernetes-node"},
			KubernetesRelease: true,
			ForGuest:          true,
		},
	)
}

// ForGuest returns the path of a program at exactly this version, to be copied into a virtual machine.
func ForGuest(ctx context.Context, program, version string) (string, error) {
	pkg, err := packageOf(program)
	if err != nil {
		return "", err
	}
	pkg.Version, pkg.Oldest, pkg.ForGuest = version, version, true
	dir, err := Finder{}.find(ctx, pkg)
	return filepath.Join(dir, program), err
}
