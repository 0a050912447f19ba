package ingest

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (in *ingester) authenticate(w http.ResponseWriter, r *http.Request) error {
	if in.token == "" {
		return problem(http.StatusForbidden, "pushes are closed because no push token is set; start nodemend with --push-token")
	}
	offered := tokensIn(r)
	if slices.ContainsFunc(offered, in.isToken) {
		return nil
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="nodemend"`)
	if len(offered) == 0 {
		return problem(http.StatusUnauthorized, "the push token is missing; send the header 'Authorization: Bearer TOKEN', or add ?token=TOKEN to the URL")
	}
	return problem(http.StatusUnauthorized, "the push token is wrong; send the one that nodemend was started with")
}

// isToken compares digests, so that the time taken doesn't tell the length either.
func (in *ingester) isToken(offered string) bool {
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(in.token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// tokensIn looks in each place where some sender can put a secret.
func tokensIn(r *http.Request) []string {
	offered := []string{r.Header.Get("X-Eventbridge-Signature-Token")}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		offered = append(offered, strings.TrimSpace(token))
	}
	if _, password, ok := r.BasicAuth(); ok {
		offered = append(offered, password)
	}
	// A Base64 token is often pasted into a URL with its plus signs as they are.
	query, _ := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, "+", "%2B"))
	offered = append(offered, query.Get("token"))
	return slices.DeleteFunc(offered, func(token string) bool { return token == "" })
}
