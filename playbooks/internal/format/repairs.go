package format

import "docket/playbooks/strict"

// repairs is a step's onInvalid: how often a draft may be sent back.
type repairs int

type repairKeys struct {
	Retry int `yaml:"retry,required" min:"0" max:"10" help:"How often a draft may go back."`
}

func (r *repairs) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	switch {
	case n.Kind == strict.Map:
		var keys repairKeys
		d.Decode(n, &keys)
		*r = repairs(keys.Retry)
	case n.Text == "retry":
		*r = 1
	case n.Text != "fail":
		d.Mismatch(n, "fail, retry or { retry: 3 }")
	}
}

func (*repairs) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.Shape{"enum": []string{"fail", "retry"}}, strict.ShapeOf[repairKeys](s))
}
