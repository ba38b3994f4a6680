package diag

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAnErrorNamesAsMuchOfItsPositionAsIsKnown(t *testing.T) {
	for want, err := range map[string]error{
		"a.csv:3: no time":            At("a.csv", 3).Errorf(BadFile, "no %s", "time"),
		"a.csv: no time":              At("a.csv", 0).Errorf(BadFile, "no time"),
		"a.toml:3: slo.ttft: no time": Position{File: "a.toml", Line: 3, Label: "slo.ttft"}.Errorf(BadFile, "no time"),
		"a.toml:3: a.csv: no time":    At("a.toml", 3).Locate(At("a.csv", 0).Errorf(BadFile, "no time")),
		"a.csv:7: no time":            At("a.toml", 3).Locate(At("a.csv", 7).Errorf(BadFile, "no time")),
		"no time":                     Errorf(BadFile, "no time"),
	} {
		if err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
		if d, found := As(fmt.Errorf("wrapped: %w", err)); !found || d.Code != BadFile || d.Severity != Error {
			t.Errorf("%q lost its code or severity when wrapped: %+v", want, d)
		}
	}
}

func TestFlagsAreLeftOutForReadersWithoutACommandLine(t *testing.T) {
	inner := At("a.csv", 0).Errorf(BadFile, "%q is late; set grid%s", "a; b", Flag("--grid 1s"))
	for _, c := range []struct {
		got                    Diagnostic
		message, without, keys string
	}{
		{Warningf(BadKey, "trace: %v", inner), `trace: a.csv: "a; b" is late; set grid (--grid 1s)`, `trace: a.csv: "a; b" is late`, "grid"},
		{Warningf(BadKey, "No tokens. Set columns%s.", Flag("--input-column, --output-column")),
			"No tokens. Set columns (--input-column, --output-column).", "No tokens.", "input_column output_column"},
		{Warningf(BadKey, " Set gaps%s.", Flag("--gaps")), " Set gaps (--gaps).", "", "gaps"},
		{Warningf(BadKey, "set gaps%s", Flag("--gaps")), "set gaps (--gaps)", "set gaps", "gaps"},
		{Warningf(BadKey, "Never lost.%s Odd.", Advice(" Set spot.life.")), "Never lost. Set spot.life. Odd.", "Never lost. Odd.", ""},
	} {
		if d := c.got; d.Message != c.message || d.MessageWithoutFlags != c.without || strings.Join(d.Keys(), " ") != c.keys {
			t.Errorf("got %q, %q and %q, want %q, %q and %q", d.Message, d.MessageWithoutFlags, d.Keys(), c.message, c.without, c.keys)
		}
	}
}

func TestAListIsFilteredByCodeAndNotChanged(t *testing.T) {
	var all List
	all.Warnf(BadFile, "first")
	all.AddOnce(Warningf(BadKey, "second"))
	all.AddOnce(Warningf(BadKey, "second"))
	rest := all.Without(BadFile)
	if !slices.Equal(rest.Messages(), []string{"second"}) || rest.Has(BadFile) {
		t.Errorf("without the first, the list is %v", rest)
	}
	if !slices.Equal(all.Messages(), []string{"first", "second"}) {
		t.Errorf("the list is now %v", all)
	}
}

func TestAWrappedMessageKeepsBothWordings(t *testing.T) {
	inner := Warningf(UnusedOption, "has no %s.%s", Either("max_context", "limit"), Advicef(" Set it to %d.", 8))
	outer := Warningf(UnusedOption, "It %s", inner.Text())
	if outer.Message != "It has no max_context. Set it to 8." || outer.MessageWithoutFlags != "It has no limit." {
		t.Errorf("got %q and %q", outer.Message, outer.MessageWithoutFlags)
	}
}
