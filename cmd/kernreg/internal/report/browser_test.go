package report

import (
	"context"
	"fmt"
	"html"
	"html/template"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
)

func TestPagesInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("it needs chromium on PATH, and is not short")
	}
	pages := map[string]string{
		"/curve":    fitPage(t, kernelFit(t, 1)),
		"/effects":  fitPage(t, kernelFit(t, 3)),
		"/wide":     fitPage(t, newFit(t, estim.Adapt(linear.Ridge{}), sampleData(40, 100))),
		"/compare":  comparePage(t),
		"/forecast": forecastPage(t),
	}
	widths := []int{390, 1280} // a phone and a laptop
	inspector := template.Must(template.ParseFiles("testdata/inspect.html"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			_, _ = io.WriteString(w, page)
		} else if err := inspector.Execute(w, map[string]any{"Pages": slices.Sorted(maps.Keys(pages)), "Widths": widths, "Markup": markup}); err != nil {
			t.Log(err)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + t.TempDir(),
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // as root, Chromium starts no other way
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	cmd := exec.CommandContext(ctx, chromium, args...)
	cmd.Stderr = &log
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	_, faults, _ := strings.Cut(string(dom), `<pre id="faults">`)
	if faults, _, _ = strings.Cut(faults, "</pre>"); faults != fmt.Sprintf("%d pages are sound", len(pages)*len(widths)) {
		t.Error(html.UnescapeString(faults))
	}
}
