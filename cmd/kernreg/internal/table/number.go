package table

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// pow5 holds the powers of 5 that fit in 63 bits.
var pow5 = func() (p [28]uint64) {
	p[0] = 1
	for k := 1; k < len(p); k++ {
		p[k] = 5 * p[k-1]
	}
	return p
}()

// pow10 holds the powers of 10 that a float64 holds exactly.
var pow10 = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scanNumber reads the plain number, such as -1.5e3, that starts at text[at], and
// returns it correctly rounded with the place after it. Text must end in LF. It
// declines what is rare, which is left to strconv.
func scanNumber(text []byte, at int, mark byte) (v float64, end int, ok bool) {
	var sign uint64
	if text[at] == '-' {
		sign = 1
	}
	at += int(sign) // without a branch, as signs are unpredictable
	first := at
	var m uint64
	for ; text[at]-'0' < 10; at++ {
		m = 10*m + uint64(text[at]-'0')
	}
	digits, exponent := at-first, 0
	if text[at] == mark {
		at++
		fraction := at
		m, at = scanDigits(text, at, m)
		exponent = fraction - at
		digits -= exponent
	}
	if digits == 0 || digits > 19 && significant(text[first:at]) > 19 {
		return 0, 0, false
	}
	if text[at]|0x20 == 'e' {
		at++
		direction, e := 1, 0
		if text[at] == '-' {
			direction = -1
		}
		if text[at] == '-' || text[at] == '+' {
			at++
		}
		for first = at; text[at]-'0' < 10 && e < 1000; at++ {
			e = 10*e + int(text[at]-'0')
		}
		if exponent += direction * e; at == first {
			return 0, 0, false
		}
	}
	switch {
	case m < 1<<53 && exponent <= 0 && -exponent < len(pow10): // exact operands, one rounding
		v = float64(int64(m)) / pow10[-exponent]
	case m < 1<<53 && exponent > 0 && exponent < len(pow10):
		v = float64(int64(m)) * pow10[exponent]
	case m > 0 && exponent <= 0 && -exponent < len(pow5):
		v = divide(m, -exponent)
	default:
		return 0, 0, false
	}
	return math.Float64frombits(math.Float64bits(v) | sign<<63), at, true
}

var scale = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scanDigits appends the digits at text[at] to m, up to eight at a time.
func scanDigits(text []byte, at int, m uint64) (_ uint64, end int) {
	const ones = 0x0101010101010101
	for at+8 <= len(text) {
		w := binary.LittleEndian.Uint64(text[at:]) ^ '0'*ones
		// A digit is now below 10. Adding 118 sets the top bit of any other byte.
		n := bits.TrailingZeros64((w+118*ones|w)&(0x80*ones)) / 8
		w <<= 64 - 8*n
		w = (10*w + w>>8) & 0x00ff00ff00ff00ff
		w = (100*w + w>>16) & 0x0000ffff0000ffff
		w = (10000*w + w>>32) & 0xffffffff
		if m, at = m*scale[n]+w, at+n; n < 8 {
			return m, at
		}
	}
	for ; text[at]-'0' < 10; at++ {
		m = 10*m + uint64(text[at]-'0')
	}
	return m, at
}

// significant returns at least the number of significant digits in a number.
func significant(number []byte) int {
	for len(number) > 0 && number[0] <= '0' { // both marks come before '0'
		number = number[1:]
	}
	return len(number)
}

// divide returns m/10ᵏ correctly rounded. It is m/5ᵏ scaled by 2⁻ᵏ, and a quotient
// of 62 bits or more, made odd if there is a remainder, rounds as the exact one does.
func divide(m uint64, k int) float64 {
	d := pow5[k]
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m <<= mShift
	q, remainder := bits.Div64(m>>2, m<<62, d<<dShift)
	q |= min(remainder, 1)
	return float64(int64(q)) * math.Float64frombits(uint64(1023-62-mShift+dShift-k)<<52)
}
