package simcloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const algorithm = "ACS3-HMAC-SHA256"

var authorization = regexp.MustCompile(`^` + algorithm + ` Credential=([^,]+),SignedHeaders=([^,]+),Signature=([0-9a-f]+)$`)

// signed is the part of a request that a signature covers.
type signed struct {
	method, path string
	query        url.Values
	// headers has lower-case keys: in process, nothing canonicalises the SDK's.
	headers map[string]string
	body    []byte
}

func signedOf(r *http.Request, body []byte) signed {
	headers := map[string]string{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.TrimSpace(strings.Join(values, ","))
	}
	headers["host"] = r.Host
	return signed{method: r.Method, path: r.URL.Path, query: r.URL.Query(), headers: headers, body: body}
}

func (s signed) canonical(names []string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s.query)) {
		pairs = append(pairs, key+"="+strings.ReplaceAll(url.QueryEscape(s.query.Get(key)), "+", "%20"))
	}
	var block strings.Builder
	for _, name := range names {
		block.WriteString(name + ":" + s.headers[name] + "\n")
	}
	return strings.Join([]string{
		s.method, s.path, strings.Join(pairs, "&"), block.String(), strings.Join(names, ";"), digest(s.body),
	}, "\n")
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// verify checks the signature. The date isn't judged, since the caller signs
// with the real clock while the cloud may live in virtual time.
func (s signed) verify(keyID, secret string) *refusal {
	parts := authorization.FindStringSubmatch(s.headers["authorization"])
	if parts == nil {
		return badRequest("IncompleteSignature", "The Authorization header is missing or malformed.")
	}
	if parts[1] != keyID {
		return notFound("InvalidAccessKeyId.NotFound", "There is no such access key.")
	}
	names := strings.Split(parts[2], ";")
	for _, name := range []string{"x-acs-action", "x-acs-version", "x-acs-date", "x-acs-signature-nonce", "x-acs-content-sha256"} {
		if s.headers[name] == "" {
			return badRequest("IncompleteSignature", "The header "+name+" is missing.")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.headers)) {
		if (name == "host" || name == "content-type" || strings.HasPrefix(name, "x-acs-")) && !slices.Contains(names, name) {
			return badRequest("IncompleteSignature", "The header "+name+" is not signed.")
		}
	}
	canonical := s.canonical(names)
	toSign := algorithm + "\n" + digest([]byte(canonical))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(toSign))
	if !hmac.Equal([]byte(hex.EncodeToString(mac.Sum(nil))), []byte(parts[3])) {
		// The echo holds any security token, and a client must not pass it on.
		return badRequest("SignatureDoesNotMatch",
			"The signature does not match. Server StringToSign is ["+toSign+"], CanonicalRequest is ["+canonical+"]")
	}
	return nil
}
