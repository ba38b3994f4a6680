package bill

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/predict"
)

// machine is what a row charges for.
type machine struct {
	isGPU bool
	gpu   string  // its type, as the plan spells it; empty if the row does not say
	size  float64 // the GPUs in one unit of its quantity; zero if the row does not say
}

// instanceGPUs has the GPU of each family of EC2 instances. Other clouds put the GPU in their machines' names.
var instanceGPUs = map[string]string{
	"p4d": "a100", "p4de": "a100", "p5": "h100", "p5e": "h200", "p5en": "h200", "p6-b200": "b200",
	"g5": "a10g", "g6": "l4", "g6e": "l40s",
}

var (
	instance   = regexp.MustCompile(`\b(p4de?|p5(?:en?)?|p6-b200|g5|g6e?)\.(\d*)xlarge\b`)
	multiplied = regexp.MustCompile(`(?:^|[^a-z0-9])(\d{1,2}) ?x[ _]?(?:nvidia |amd )?[a-z]{1,2}\d`)
	notWord    = regexp.MustCompile(`[^a-z0-9]+`)
	// notCompute is the values of FOCUS's ServiceCategory that hold no GPUs, whatever their rows mention.
	notCompute = []string{"storage", "networking", "databases"}
)

func (r *rows) machine() machine {
	if slices.Contains(notCompute, strings.ToLower(r.text(r.serviceCategory))) {
		return machine{}
	}
	var cells []string
	for _, column := range r.describing {
		cells = append(cells, r.text(column))
	}
	key := strings.Join(cells, "\n")
	m, known := r.machines[key]
	if !known {
		m = describe(cells, r.options.GPUs)
		r.machines[key] = m
	}
	return m
}

// describe finds a GPU in the cells of a row, given the types that the plan runs on.
func describe(cells, planned []string) (m machine) {
	for _, cell := range cells {
		// FOCUS's SkuPriceDetails gives the GPUs in one PricingUnit.
		if count, err := strconv.ParseFloat(valueOf(cell, "GpuCount"), 64); err == nil && count > 0 {
			m.isGPU, m.size = true, count
		}
		cell = strings.ToLower(cell)
		gpu, size := typeIn(cell, planned)
		m.gpu, m.size = cmp.Or(m.gpu, gpu), cmp.Or(m.size, size)
		m.isGPU = m.isGPU || gpu != "" || slices.ContainsFunc(notWord.Split(cell, -1), func(word string) bool {
			return word == "gpu" || word == "gpus"
		})
	}
	return m
}

// typeIn returns the GPU that some text names, and how many of them if it says.
func typeIn(text string, planned []string) (gpu string, size float64) {
	if found := instance.FindStringSubmatch(text); found != nil {
		return asPlanned(instanceGPUs[found[1]], planned), instanceSize(found[1], found[2])
	}
	if found := multiplied.FindStringSubmatch(text); found != nil {
		size, _ = strconv.ParseFloat(found[1], 64) // it is digits
		text = strings.Replace(text, found[1]+"x", " ", 1)
	}
	words := "-" + strings.Join(notWord.Split(text, -1), "-") + "-"
	for _, own := range planned {
		if own != "gpu" && strings.Contains(words, "-"+notWord.ReplaceAllString(own, "-")+"-") {
			return own, size
		}
	}
	if known, ok := predict.FindGPU(text); ok {
		return asPlanned(known.Name, planned), size
	}
	return "", 0
}

// asPlanned returns the plan's name for a GPU, which may be that of one version of it, such as a100-80gb.
func asPlanned(gpu string, planned []string) string {
	base := notWord.Split(gpu, -1)[0]
	for _, own := range planned {
		if slices.Contains(notWord.Split(own, -1), base) {
			return own
		}
	}
	return gpu
}

func instanceSize(family, size string) float64 {
	switch {
	case size == "48", size == "24" && family[0] == 'p':
		return 8
	case size == "12", size == "24":
		return 4
	}
	return 1
}
