package krr

import (
	"fmt"
	"strings"

	"github.com/kernreg/kernreg/estim"
)

// blameRank corrects the advice on a poor fit where too few centres may be the cause. An
// exact fit's error settles that. Without one, they are suspect if they are few or busy.
func (s *solver) blameRank(summary *estim.Summary, freedom float64) {
	rank := s.basis.Rank()
	if rank < s.rank || int64(rank) >= summary.Rows { // more would add nothing
		return
	}
	exact, known := s.exactRMSE.Get()
	known = known && summary.Rows == s.rows
	for i, w := range summary.Warnings {
		baseline := summary.Error.MeanRMSE
		if w.Code == estim.WarnWorseThanLine {
			baseline, _ = summary.Error.LineRMSE.Get()
		} else if w.Code != estim.WarnNoSkill {
			continue
		}
		evidence, advice, _ := strings.Cut(w.Text, ". ")
		switch {
		case known && exact < baseline && exact < 0.95*summary.Error.RMSE:
			advice = fmt.Sprintf("Raise the rank: an exact fit's is %.4g.", exact)
		case !known && advice != "" && (rank < automaticStep || freedom > float64(rank)/2):
			advice = "Raise the rank. If that does not help, " + strings.ToLower(advice[:1]) + advice[1:]
		}
		summary.Warnings[i].Text = evidence + ". " + advice
	}
}
