package outbound

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	longestURL    = 32 << 10
	mostHeaders   = 32
	longestHeader = 16 << 10
)

// reservedHeaders are written by the client, which would silently replace an admin's value.
var reservedHeaders = []string{
	"connection", "content-length", "trailer", "transfer-encoding", "upgrade", "accept-encoding",
	"webhook-id", "webhook-signature", "webhook-timestamp",
}

// CheckURL refuses a URL that could never be called. It resolves no name, and its error repeats no
// more of the URL than the host.
func CheckURL(text string) error {
	if problem := urlProblem(text); problem != "" {
		return errors.New("the URL " + problem + "; for example https://ops.example/hook")
	}
	return nil
}

func urlProblem(text string) string {
	parsed, err := url.Parse(text)
	switch {
	case text == "":
		return "is required"
	case len(text) > longestURL:
		return fmt.Sprintf("is longer than %d bytes", longestURL)
	case strings.ContainsAny(text, " \t\r\n"):
		return "holds white space"
	case err != nil:
		return "is malformed"
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return "must begin with https:// or http://"
	case parsed.Hostname() == "":
		return "names no host"
	}
	if port := parsed.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return "has a port outside 1 to 65535"
		}
	}
	if addr, err := netip.ParseAddr(parsed.Hostname()); err == nil && CheckAddress(addr) != nil {
		return fmt.Sprintf("names %s, but %v", addr, ErrLinkLocal)
	}
	return ""
}

// CheckHeaders refuses headers that could not be sent as given. Its error repeats no value.
func CheckHeaders(headers map[string]string) error {
	if len(headers) > mostHeaders {
		return fmt.Errorf("there are %d headers, and at most %d are allowed", len(headers), mostHeaders)
	}
	seen := make(map[string]bool, len(headers))
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value, lower := headers[name], strings.ToLower(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			// A whole "Name: value" line given as the name would otherwise show its value.
			shown, _, _ := strings.Cut(name, ":")
			return fmt.Errorf("the header name that begins %.40q may hold only letters, digits and hyphens; "+
				"for example X-Api-Key", shown)
		case slices.Contains(reservedHeaders, lower):
			return fmt.Errorf("the header %s is set by Drydock itself", name)
		case seen[lower]:
			return fmt.Errorf("the header %.80s is given twice, in different case", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("the value of the header %.80s holds a line break or another control character", name)
		case len(name)+len(value) > longestHeader:
			return fmt.Errorf("the header %.80s is longer than %d bytes", name, longestHeader)
		}
		seen[lower] = true
	}
	return nil
}
