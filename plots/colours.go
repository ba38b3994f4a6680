package plots

import (
	"fmt"
	"image/color"
)

// Okabe and Ito's colours, which stay apart under colour blindness.
var (
	blue, sky, orange = rgb(0x0072b2), rgb(0x56b4e9), rgb(0xe69f00)
	green, red, pink  = rgb(0x009e73), rgb(0xd55e00), rgb(0xcc79a7)
	ink, grey, faint  = rgb(0x222222), rgb(0x666666), rgb(0xe4e4e4)
	spikeShade        = rgb(0xe9e6f0)
)

func lineColour(i int) color.RGBA {
	if i < 0 {
		return ink
	}
	c := []color.RGBA{blue, red, green, orange, pink, sky, rgb(0x999933)}[i%7]
	if i/7%2 == 1 { // a second round is darker
		c.R, c.G, c.B = c.R/2, c.G/2, c.B/2
	}
	return c
}

// Colour keeps one thing looking the same in every chart.
// Colours count from 1, and zero leaves the choice to the chart.
type Colour int

// Neutral is for a reference, or a total, that must not be taken for one of the things.
const Neutral Colour = -1

func (c Colour) or(index int) int {
	if c != 0 {
		return int(c) - 1
	}
	return index
}

// Hex writes the colour for a web page.
func (c Colour) Hex() string {
	shade := lineColour(c.or(0))
	return fmt.Sprintf("#%02x%02x%02x", shade.R, shade.G, shade.B)
}

// paler mixes a colour with white.
func paler(c color.RGBA, white float64) color.RGBA {
	mix := func(x uint8) uint8 { return x + uint8(white*float64(255-x)) }
	return color.RGBA{R: mix(c.R), G: mix(c.G), B: mix(c.B), A: 0xff}
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// partColour is from Paul Tol's muted scheme, which is safe under colour blindness and is not that of the lines.
func partColour(i int) color.RGBA {
	return []color.RGBA{
		rgb(0x332288), rgb(0xbbbbbb), rgb(0xddcc77), rgb(0x882255), rgb(0x44aa99),
		rgb(0x999933), rgb(0xaa4499), rgb(0x117733), rgb(0xcc6677), ink, rgb(0x88ccee),
	}[i%11]
}
