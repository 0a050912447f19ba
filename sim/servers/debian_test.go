package servers

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatCondaLacksComesFromTheFirstDebianPackageThatExists(t *testing.T) {
	f, bin, cache := isolate(t)
	f.sources[Promtool] = source{debian: []string{"promtool", "prometheus"}}
	calls := fakeConda(t, bin, "etcd", "")
	script(t, filepath.Join(bin, "apt-get"), `[ "$5 $6" = "download prometheus" ] && touch prometheus_1_all.deb`)
	script(t, filepath.Join(bin, "dpkg-deb"), `mkdir -p "$3/usr/bin" && cp "$0" "$3/usr/bin/promtool"`)

	got, err := f.ensure(t.Context(), []Program{Etcd, Promtool})
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(cache, "servers-2/bin/promtool"), got[Promtool])
	assert.Regexp(t, ` conda-forge etcd$`, calls()[0])
}
