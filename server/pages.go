package server

import (
	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/server/web"
)

// newCalendar gives the pages the gateway's way in, so that they pass the same interceptors.
func (s *Server) newCalendar(api grpc.ClientConnInterface) *web.Site {
	return web.New(web.Config{
		API: api, Sessions: s.store, Provider: s.auth.provider, ExternalURL: s.externalURL, Log: s.log,
		Permits: s.permitsOf,
	})
}
