package vocoder

import "unsafe"

// kernel is the fastest set of kernels.
var kernel = supported[0]

const lineFloats = 16 // float32 values in a cache line

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// aligned returns n zeros that start on a cache line.
func aligned(n int) []float32 {
	buffer := make([]float32, n+lineFloats)
	return buffer[-uintptr(unsafe.Pointer(&buffer[0]))/4%lineFloats:][:n]
}

// multiply sets c to a×b, or adds that to it, where a is rows×depth and b is depth×columns.
// rows is rounded up to whole tiles, and columns must be a multiple of the kernel's lanes.
func multiply(c []float32, ldc int, a []float32, lda int, b []float32, ldb, rows, depth, columns int, add bool) {
	rows = roundUp(rows, tileRows)
	_, _, _ = c[(rows-1)*ldc+columns-1], a[(rows-1)*lda+depth-1], b[(depth-1)*ldb+columns-1]
	for column := 0; column < columns; column += kernel.lanes {
		for row := 0; row < rows; row += tileRows {
			kernel.tile(&c[row*ldc+column], ldc, &a[row*lda], lda, &b[column], ldb, depth, add, &a[0])
		}
	}
}

// weights is a matrix stored in panels as wide as the kernel, so that it is read in one sweep.
type weights struct {
	depth, columns int
	data           []float32
}

// pack lays out the matrix that at gives, with columns of zeros added to fill the last panel.
func pack(depth, columns int, at func(row, column int) float32) weights {
	w := weights{depth: depth, columns: roundUp(columns, kernel.lanes)}
	w.data = aligned(depth * w.columns)
	for column := range columns {
		panel := w.data[column/kernel.lanes*kernel.lanes*depth+column%kernel.lanes:]
		for row := range depth {
			panel[row*kernel.lanes] = at(row, column)
		}
	}
	return w
}

// apply sets c to a×w, or adds that to it. rows is rounded up to whole tiles.
func (w weights) apply(c, a []float32, lda, rows int, add bool) {
	rows = roundUp(rows, tileRows)
	_, _ = c[rows*w.columns-1], a[(rows-1)*lda+w.depth-1]
	panel, all := kernel.lanes*w.depth, w.data[:cap(w.data)]
	for column := 0; column < w.columns; column += kernel.lanes {
		start := column * w.depth
		// The weights come from main memory, so each tile fetches a share of the next panel.
		ahead := start + panel
		for row := 0; row < rows; row += tileRows {
			kernel.tile(&c[row*w.columns+column], w.columns, &a[row*lda], lda, &all[start], kernel.lanes, w.depth, add, &all[min(ahead, len(all)-1)])
			ahead = min(ahead+lineFloats*w.depth, start+2*panel)
		}
	}
}
