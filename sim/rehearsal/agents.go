package rehearsal

import "time"

// A year of looks at 400 machines would take hours, and nearly none finds news. So an agent runs only
// for a while after something has happened to its machine. It keeps its memory on the Node, as over any restart.
const (
	agentLooksEvery = time.Minute
	// agentAwake is longer than the agent takes to find a fault, or to see one end.
	agentAwake = 15 * time.Minute
)

func (p *play) rouseAgent(n *node) {
	if !n.Agent || !n.needsAgent || p.thorough {
		return
	}
	if n.agentRests.IsZero() {
		p.Fleet.StartAgent(n.Name)
	}
	rests := p.Now().Add(agentAwake)
	n.agentRests = rests
	p.at(rests, func() {
		if n.agentRests.Equal(rests) {
			n.agentRests = time.Time{}
			p.Fleet.StopAgent(n.Name)
		}
	})
}
