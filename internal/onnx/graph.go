package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of onnx.proto.
const (
	modelVersion, modelGraph, modelOpset                       = 1, 7, 8
	graphNode, graphName, graphWeight, graphInput, graphOutput = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeName                            = 1, 2, 3
	tensorName, tensorData                                     = 8, 9
	valueName, valueType, typeTensor, tensorElement            = 1, 2, 1, 1
	elementFloat                                               = 1
)

// message holds a protocol buffer's fields, undecoded.
type message map[protowire.Number][][]byte

func parse(data []byte) (message, error) {
	fields := message{}
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		value := data[protowire.SizeTag(number):size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		fields[number] = append(fields[number], value)
		data = data[size:]
	}
	return fields, nil
}

func (m message) first(number protowire.Number) []byte {
	if len(m[number]) == 0 {
		return nil
	}
	return m[number][0]
}

// part is a node, weight or input, with the bytes it was read from.
type part struct {
	message
	raw []byte
}

// Graph is a model's file, opened for reading weights and cutting out parts.
type Graph struct {
	model                  message
	nodes, weights, inputs []part
}

// ReadGraph reads an ONNX file.
func ReadGraph(path string) (*Graph, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	read := func(data []byte) message {
		m, failure := parse(data)
		if failure != nil {
			err = fmt.Errorf("%s is damaged; delete it and run voiceloop setup: %w", path, failure)
		}
		return m
	}
	model := read(data)
	graph := read(model.first(modelGraph))
	parts := func(number protowire.Number) (all []part) {
		for _, raw := range graph[number] {
			all = append(all, part{read(raw), raw})
		}
		return all
	}
	g := &Graph{model, parts(graphNode), parts(graphWeight), parts(graphInput)}
	return g, err
}

func find(parts []part, field protowire.Number, name string) (part, bool) {
	i := slices.IndexFunc(parts, func(p part) bool { return string(p.first(field)) == name })
	if i < 0 {
		return part{}, false
	}
	return parts[i], true
}

// Weights returns the float32 weights of that name or, given a node's name, its second input.
// It returns nil if there are none.
func (g *Graph) Weights(name string) []float32 {
	if node, ok := find(g.nodes, nodeName, name); ok && len(node.message[nodeInput]) > 1 {
		name = string(node.message[nodeInput][1])
	}
	weight, ok := find(g.weights, tensorName, name)
	if !ok {
		return nil
	}
	return DecodeFloats(weight.first(tensorData))
}

// DecodeFloats reads little-endian float32 values.
func DecodeFloats(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return values
}

// Cut returns, as an ONNX file, the part of the graph that computes outputs from inputs.
// Tensors at the cut must be float32.
func (g *Graph) Cut(inputs, outputs []string) ([]byte, error) {
	needed := map[string]bool{}
	for _, name := range outputs {
		needed[name] = true
	}
	var nodes [][]byte
	for _, node := range slices.Backward(g.nodes) { // ONNX lists a node after those it reads
		if !slices.ContainsFunc(node.message[nodeOutput], func(name []byte) bool {
			return needed[string(name)] && !slices.Contains(inputs, string(name))
		}) {
			continue
		}
		nodes = append(nodes, node.raw)
		for _, name := range node.message[nodeInput] {
			needed[string(name)] = len(name) > 0
		}
	}
	graph := appendBytes(nil, graphName, []byte("part"))
	for _, node := range slices.Backward(nodes) {
		graph = appendBytes(graph, graphNode, node)
	}
	for _, weight := range g.weights {
		if needed[string(weight.first(tensorName))] {
			graph = appendBytes(graph, graphWeight, weight.raw)
		}
	}
	for _, name := range inputs {
		if !needed[name] {
			return nil, fmt.Errorf("the model has no path from %s to %v", name, outputs)
		}
		graph = appendBytes(graph, graphInput, g.describe(name))
	}
	for _, name := range outputs {
		graph = appendBytes(graph, graphOutput, g.describe(name))
	}
	model := append(protowire.AppendTag(nil, modelVersion, protowire.VarintType), g.model.first(modelVersion)...)
	for _, opset := range g.model[modelOpset] {
		model = appendBytes(model, modelOpset, opset)
	}
	return appendBytes(model, modelGraph, graph), nil
}

// describe gives the type of one of the model's own inputs, or else of a float32 tensor of any shape.
func (g *Graph) describe(name string) []byte {
	if input, ok := find(g.inputs, valueName, name); ok {
		return input.raw
	}
	element := protowire.AppendVarint(protowire.AppendTag(nil, tensorElement, protowire.VarintType), elementFloat)
	return appendBytes(appendBytes(nil, valueName, []byte(name)), valueType, appendBytes(nil, typeTensor, element))
}

func appendBytes(to []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), value)
}
