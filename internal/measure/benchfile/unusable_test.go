package benchfile

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

func TestAFileOfSplitFleetsGetsAShortError(t *testing.T) {
	const header = "concurrency,input_tokens,output_tokens,ttft_ms,tpot_ms,prefill_workers,decode_workers\n"
	rows := "1,100,10,50,5,1,1\n2,100,10,50,5,1,1\n3,100,10,50,5,1,1\n4,100,10,50,5,1,1\n5,100,10,50,5,1,1\n"
	_, err := Read([]string{testkit.Write(t, "split.csv", header+rows)}, Given{})
	if err == nil || strings.Count(err.Error(), "split fleet") != 3 || !strings.Contains(err.Error(), "2 more") {
		t.Errorf("the error is %v", err)
	}
}
