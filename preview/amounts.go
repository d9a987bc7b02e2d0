package preview

import "slices"

// amountsIn lists the paths of the money at or under r that is not secret.
func amountsIn(r ref) (paths []string) {
	switch {
	case r.fact.Secret:
		return nil
	case r.fact.Kind == KindMoney:
		return []string{r.path}
	case r.fact.Kind == KindList:
		return amountsIn(r.item(0))
	}
	for i := range r.fact.size() {
		paths = append(paths, amountsIn(r.member(i))...)
	}
	return paths
}

// checkAmounts refuses a bound template that could leave out an amount,
// whichever of its cases are taken.
func checkAmounts(m message, root ref) *mistake {
	for _, amount := range amountsIn(root) {
		if m.shows(amount) {
			continue
		}
		for _, p := range m {
			if i := slices.IndexFunc(p.keys, func(key string) bool { return !p.caseShows(key, amount) }); i >= 0 && p.mentions(amount) {
				return mistakef(p.at, "the case %q can leave out the amount %s; show it whichever case is taken", p.keys[i], amount)
			}
		}
		return mistakef(0, "the amount %s is left out; show it, or mark the fact secret", amount)
	}
	return nil
}

func (m message) shows(amount string) bool {
	return slices.ContainsFunc(m, func(p part) bool { return p.shows(amount) })
}

func (p *part) shows(amount string) bool {
	switch {
	case p.name == "":
		return false
	case p.style == styleHash:
		return p.ref.path == amount
	case !p.style.hasCases():
		return p.holds(amount)
	case p.style == styleList && !p.has("empty") && !p.holds(amount):
		return false
	}
	return !slices.ContainsFunc(p.keys, func(key string) bool { return !p.caseShows(key, amount) })
}

// caseShows counts an amount as shown by the words that say it is absent or zero.
func (p *part) caseShows(key, amount string) bool {
	nothing := p.style == styleOptional && key == "absent" || p.style == styleSign && key == "zero" ||
		p.style == styleList && key == "empty" || p.style == stylePlural && key == "=0"
	return nothing && p.holds(amount) || p.cases[key].shows(amount)
}

func (p *part) holds(amount string) bool { return slices.Contains(amountsIn(p.ref), amount) }

// mentions reports whether the amount is shown in at least one case.
func (p *part) mentions(amount string) bool {
	for _, m := range p.cases {
		if slices.ContainsFunc(m, func(inner part) bool { return inner.shows(amount) || inner.mentions(amount) }) {
			return true
		}
	}
	return false
}
