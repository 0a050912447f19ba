package simcloud

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// publishedRequest is the worked example in Alibaba Cloud's description of the signature.
func publishedRequest() *http.Request {
	r := httptest.NewRequestWithContext(context.Background(), http.MethodPost,
		"https://ecs.cn-shanghai.aliyuncs.com/?RegionId=cn-shanghai&ImageId=win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd", nil)
	r.Header.Set("x-acs-action", "RunInstances")
	r.Header.Set("x-acs-version", "2014-05-26")
	r.Header.Set("x-acs-date", "2023-10-26T10:22:32Z")
	r.Header.Set("x-acs-signature-nonce", "3156853299f313e23d1673dc12e1703d")
	r.Header.Set("x-acs-content-sha256", digest(nil))
	r.Header.Set("Authorization", "ACS3-HMAC-SHA256 Credential=key,"+
		"SignedHeaders=host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version,"+
		"Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0")
	return r
}

func TestPublishedSignatureIsAccepted(t *testing.T) {
	assert.Nil(t, signedOf(publishedRequest(), nil).verify("key", "YourAccessKeySecret"))
}

func TestAlteredRequestIsRefused(t *testing.T) {
	for name, tc := range map[string]struct {
		alter func(*signed)
		code  string
	}{
		"query":           {func(s *signed) { s.query.Set("RegionId", "cn-beijing") }, "SignatureDoesNotMatch"},
		"body":            {func(s *signed) { s.body = []byte("a=b") }, "SignatureDoesNotMatch"},
		"host":            {func(s *signed) { s.headers["host"] = "example.test" }, "SignatureDoesNotMatch"},
		"unsigned header": {func(s *signed) { s.headers["x-acs-extra"] = "1" }, "IncompleteSignature"},
		"no nonce":        {func(s *signed) { delete(s.headers, "x-acs-signature-nonce") }, "IncompleteSignature"},
		"no signature":    {func(s *signed) { delete(s.headers, "authorization") }, "IncompleteSignature"},
	} {
		t.Run(name, func(t *testing.T) {
			request := signedOf(publishedRequest(), nil)
			tc.alter(&request)
			refused := request.verify("key", "YourAccessKeySecret")
			require.NotNil(t, refused)
			assert.Equal(t, tc.code, refused.code)
		})
	}
}
