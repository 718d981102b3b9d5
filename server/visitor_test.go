package server

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// visitor is a browser without JavaScript. It keeps cookies, and follows redirects unless told not to.
type visitor struct {
	*fixture
	client *http.Client
	header http.Header
}

// shown is the page that a visitor has reached.
type shown struct {
	*http.Response
	f    *fixture
	text string
}

func (f *fixture) visitor() *visitor {
	return &visitor{
		fixture: f, client: &http.Client{Jar: got(cookiejar.New(nil))(f)}, header: http.Header{"Accept": {"text/html"}},
	}
}

func (f *fixture) signedIn(token string) *visitor {
	f.Helper()
	v := f.visitor()
	v.post("/signin", "token", token).is(200, "Sign out")
	return v
}

func (f *fixture) mint(id string, token *v1.Token) string {
	f.Helper()
	req := &v1.CreateTokenRequest{TokenId: id, Token: token}
	return got(v1.NewTokenServiceClient(f.conn).CreateToken(f.ctx, req))(f).GetSecret()
}

func (v *visitor) staying() *visitor {
	client := *v.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{v.fixture, &client, v.header.Clone()}
}

func (v *visitor) get(path string) shown { v.Helper(); return v.send(http.MethodGet, path, nil) }

// post takes the form as pairs of name and value.
func (v *visitor) post(path string, pairs ...string) shown {
	v.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, form)
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)

// submit sends a page's hidden fields along with the pairs.
func (v *visitor) submit(from shown, path string, pairs ...string) shown {
	v.Helper()
	var hidden []string
	for _, field := range hiddenField.FindAllStringSubmatch(from.text, -1) {
		hidden = append(hidden, field[1], html.UnescapeString(field[2]))
	}
	return v.post(path, append(hidden, pairs...)...)
}

func (v *visitor) send(method, address string, form url.Values) shown {
	v.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.url + address
	}
	request := got(http.NewRequestWithContext(v.ctx, method, address, strings.NewReader(form.Encode())))(v.fixture)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	v.must(err)
	defer response.Body.Close()
	return shown{response, v.fixture, string(got(io.ReadAll(response.Body))(v.fixture))}
}

// is checks the status and the words. A word that begins with ! must be absent.
func (s shown) is(code int, words ...string) shown {
	s.f.Helper()
	_, main, _ := strings.Cut(s.text, "<main")
	if s.StatusCode != code {
		s.f.Fatalf("%s answered %d, want %d: %.2000s", s.Request.URL, s.StatusCode, code, main)
	}
	for _, word := range words {
		if word, absent := strings.CutPrefix(word, "!"); strings.Contains(s.text, word) == absent {
			s.f.Errorf("%s: %q is there: %t, want %t: %.2000s", s.Request.URL, word, absent, !absent, main)
		}
	}
	return s
}

const signInForm = `id="signin"`
