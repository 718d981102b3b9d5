package api

import (
	"context"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type tokenService struct {
	v1.UnimplementedTokenServiceServer
	definitions[maintenance.Token, *maintenance.Token, *v1.Token]
}

func newTokenService(db *store.Store) *tokenService {
	s := &tokenService{}
	s.store, s.noun, s.toProto, s.generate = db, "token", tokenToProto, generateToken
	return s
}

func (s *tokenService) CreateToken(ctx context.Context, req *v1.CreateTokenRequest) (*v1.Token, error) {
	id := maintenance.IDIn("tokens", req.GetTokenId())
	token, err := tokenFromProto(req.GetToken())
	if err := maintenance.FirstError(maintenance.CheckID("tokenId", id), err); err != nil {
		return nil, err
	}
	maker := auth.PrincipalOf(ctx)
	if err := maker.MayMint(token); err != nil {
		return nil, err
	}
	token.ID, token.Creator = id, maker.Name
	detail := " with the role " + token.Role
	if token.ClusterSelector != "" {
		detail += ", for the clusters with " + token.ClusterSelector
	}
	if len(token.Namespaces) > 0 {
		detail += ", for the namespaces " + strings.Join(token.Namespaces, ", ")
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Token, error) {
		if err := maker.CheckUnrevoked(ctx, w); err != nil {
			return nil, err
		}
		return s.save(ctx, w, token, w.Definitions.Create, s.event(token, "created", detail))
	})
}

func (s *tokenService) GetToken(ctx context.Context, req *v1.GetTokenRequest) (*v1.Token, error) {
	return s.get(ctx, req.GetName())
}

func (s *tokenService) ListTokens(ctx context.Context, req *v1.ListTokensRequest) (*v1.ListTokensResponse, error) {
	tokens, next, err := s.list(ctx, req)
	return &v1.ListTokensResponse{Tokens: tokens, NextPageToken: next}, err
}

func (s *tokenService) WhoAmI(ctx context.Context, _ *v1.WhoAmIRequest) (*v1.Caller, error) {
	p := auth.PrincipalOf(ctx)
	clusters, err := p.Clusters(ctx, s.store)
	return &v1.Caller{
		Actor: p.Name, Role: roleToProto(p.Role.String()), ClusterSelector: p.ClusterSelector,
		Clusters: clusters, Namespaces: p.Namespaces, ExpireTime: timeToProto(p.Expiry),
	}, err
}

func generateToken(token *maintenance.Token) func(*v1.Token) {
	secret := auth.NewSecret(token)
	return func(reply *v1.Token) { reply.Secret = secret }
}

func roleToProto(name string) v1.Token_Role { return enumToProto[v1.Token_Role](strings.ToUpper(name)) }

func tokenToProto(t *maintenance.Token) *v1.Token {
	m := definitionToProto[*v1.Token](t)
	m.Role = roleToProto(t.Role)
	return m
}

func tokenFromProto(sent *v1.Token) (*maintenance.Token, error) {
	role, now := auth.RoleNamed(sent.GetRole().String()), store.Now()
	t := &maintenance.Token{
		Description: sent.GetDescription(), Role: role.String(),
		Namespaces:      each(sent.GetNamespaces(), strings.TrimSpace),
		ClusterSelector: strings.TrimSpace(sent.GetClusterSelector()), ExpireTime: timeFromProto(sent.GetExpireTime()),
	}
	switch ttl := sent.GetTtl(); {
	case role == auth.Anyone:
		return nil, maintenance.WrongField("role", "is required: VIEWER, REQUESTER, OPERATOR, ADMIN or AGENT")
	case len(t.Namespaces) > 0 && role != auth.Viewer:
		return nil, maintenance.InvalidField("role", sent.GetRole().String(),
			"cannot be limited to namespaces, since it acts on nodes", "VIEWER")
	case t.ClusterSelector == "" && sent.GetClusterSelector() != "":
		return nil, maintenance.InvalidField("clusterSelector", sent.GetClusterSelector(), "is blank", "env=staging")
	case ttl != nil && !t.ExpireTime.IsZero():
		return nil, maintenance.WrongField("ttl", "cannot go with expireTime; give one of them")
	case ttl != nil && ttl.AsDuration() <= 0:
		return nil, maintenance.InvalidField("ttl", ttl.AsDuration().String(), "is not positive", "90d")
	case ttl != nil:
		t.ExpireTime = now.Add(ttl.AsDuration())
	case !t.ExpireTime.IsZero() && !t.ExpireTime.After(now):
		return nil, maintenance.InvalidField("expireTime", maintenance.Stamp(t.ExpireTime),
			"has passed", maintenance.Stamp(now.AddDate(0, 3, 0)))
	}
	return t, maintenance.FirstError(
		maintenance.CheckText("description", t.Description, 2000),
		maintenance.CheckSelector("clusterSelector", t.ClusterSelector),
		maintenance.CheckNamespaces("namespaces", t.Namespaces),
	)
}
