package strategy

// RequestWork is about what a request takes to replay under the settings, against one that stays in one pool.
func (s Settings) RequestWork() float64 {
	if s.IsSplit() {
		return 3
	}
	return 1
}
