package run

// Part names a part of a ticket that a step can change, by its key in [Ticket].
type Part string

// The parts that have one value.
const (
	PartTitle       Part = "title"
	PartDescription Part = "description"
	PartPriority    Part = "priority"
	PartDue         Part = "due"
	PartList        Part = "list"
	PartStatus      Part = "status"
	PartStatusType  Part = "statusType" // a status that is named by its type
	PartField       Part = "fields"
)

// The parts that a step adds names to, or removes names from.
const (
	PartTags      Part = "tags"
	PartAssignees Part = "assignees"
	PartChecked   Part = "checklists"
	PartBlockedBy Part = "blockedBy"
)

// Change is one thing that a step would do to the ticket of its run. A shadow run stores these.
type Change struct {
	Part   Part   `json:"part"`
	Name   string `json:"name,omitempty"` // of a custom field, if that is known
	Remove bool   `json:"remove,omitempty"`
	Value  JSON   `json:"value,omitempty"` // the value or the one name, if that is known
}
