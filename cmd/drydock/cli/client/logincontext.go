package client

import (
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/server/identity"
)

// LoggedIn reports whether the context's token came from [Login].
func (c Context) LoggedIn() bool { return identity.IsLogin(c.Token) }

// NameForLogin picks the context in which to save a login to a server. It spares one that has another
// kind of token, since that may be the only copy.
func (c *Config) NameForLogin(to Context) string {
	for _, name := range slices.Insert(c.Names(), 0, c.Current) {
		if saved := c.Contexts[name]; sameServer(saved.Server, to.Server) && (saved.Token == "" || saved.LoggedIn()) {
			return name
		}
	}
	host := "login"
	if address, _, err := to.endpoint(); err == nil {
		host = address.Hostname()
	}
	name := host
	for n := 2; slices.Contains(c.Names(), name); n++ {
		name = fmt.Sprint(host, "-", n)
	}
	return name
}
