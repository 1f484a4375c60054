package onnx

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// More field numbers of onnx.proto, and the versions that a built model claims.
const (
	nodeOperator, nodeAttribute, tensorShape, tensorType = 4, 5, 1, 2
	attributeName, attributeInt, attributeType, typeInt  = 1, 3, 20, 2
	opsetVersion, builtVersion, builtOpset               = 2, 6, 11
)

// Builder makes a model whose tensors are all float32.
type Builder struct{ graph []byte }

func appendNumber(to []byte, number protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, number, protowire.VarintType), uint64(value))
}

// Weights adds a constant, and returns its name.
func (b *Builder) Weights(name string, values []float32, shape ...int) string {
	tensor := appendBytes(appendNumber(nil, tensorType, elementFloat), tensorName, []byte(name))
	for _, size := range shape {
		tensor = appendNumber(tensor, tensorShape, size)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, values) // which takes any floats
	b.graph = appendBytes(b.graph, graphWeight, appendBytes(tensor, tensorData, data))
	return name
}

// Node adds an operator, with an integer attribute unless that is "".
func (b *Builder) Node(operator string, inputs, outputs []string, attribute string, value int) {
	node := appendBytes(nil, nodeOperator, []byte(operator))
	for _, name := range inputs {
		node = appendBytes(node, nodeInput, []byte(name))
	}
	for _, name := range outputs {
		node = appendBytes(node, nodeOutput, []byte(name))
	}
	if attribute != "" {
		encoded := appendBytes(nil, attributeName, []byte(attribute))
		if attribute == "axes" { // the one that is a list
			const attributeInts, typeInts = 8, 7
			encoded = appendNumber(appendNumber(encoded, attributeInts, value), attributeType, typeInts)
		} else {
			encoded = appendNumber(appendNumber(encoded, attributeInt, value), attributeType, typeInt)
		}
		node = appendBytes(node, nodeAttribute, encoded)
	}
	b.graph = appendBytes(b.graph, graphNode, node)
}

// Model returns the ONNX file.
func (b *Builder) Model(input, output string) []byte {
	graph := appendBytes(b.graph, graphName, []byte("built"))
	graph = appendBytes(appendBytes(graph, graphInput, new(Graph).describe(input)), graphOutput, new(Graph).describe(output))
	model := appendBytes(appendNumber(nil, modelVersion, builtVersion), modelOpset, appendNumber(nil, opsetVersion, builtOpset))
	return appendBytes(model, modelGraph, graph)
}
