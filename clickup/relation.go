package clickup

// wireDependency makes one task wait on another. Both list the same entry.
type wireDependency struct {
	Task text `json:"task_id"`
	On   text `json:"depends_on"`
}

func (w *wireTask) blockers() (ids []string) {
	for _, d := range w.Dependencies {
		if d.On != "" && d.On != w.ID {
			ids = append(ids, string(d.On))
		}
	}
	return ids
}
