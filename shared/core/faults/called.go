package faults

// Called is a fault's name for use in a sentence. Ready is named after its Condition, and would read as good news.
func Called(name string) string {
	if name == Ready {
		return "NotReady"
	}
	return name
}
