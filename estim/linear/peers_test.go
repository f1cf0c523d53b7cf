package linear_test

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/internal/shareddata"
	"github.com/kernreg/kernreg/mat"
)

// The values here are from R, with glmnet 5.0, pls 2.9.0 and leaps 3.2. Each is a
// prediction for one of the first three rows, after these calls:
//
//	glmnet(x, y, alpha = 1 or 0.5, lambda = l, thresh = 1e-22)
//	glmnet(x, y, alpha = 0, lambda = 5 * sqrt(mean((y - mean(y))^2)) / n, thresh = 1e-22)
//	glmnet(x, y, weights = 1 + 1:n %% 3, lambda = l, standardize = FALSE, thresh = 1e-22)
//	plsr(y ~ x, ncomp = 3, scale = TRUE), and pcr likewise
//	lm on the columns that regsubsets(x, y, nvmax = k, method = …) chooses

type peerCase struct {
	estimator estimator
	data      estim.Data
	want      [3]float64
}

func checkPeers(t *testing.T, cases map[string]peerCase) {
	for name, c := range cases {
		model := mustFit(t, c.estimator, c.data)
		for i, want := range c.want {
			near(t, name, predict(t, model, c.data.X.Row(i)...), want, 1e-8) // glmnet converges to about that
		}
	}
}

func weighted(data estim.Data) estim.Data {
	for i := range data.Y {
		data.Weights = append(data.Weights, float64(1+(i+1)%3))
	}
	return data
}

func diabetes(t *testing.T) estim.Data {
	table := shareddata.Load(t, "diabetes")
	return estim.Data{X: mat.NewDense(table.N, table.P, table.X), Y: table.Y}
}

func TestAgreesWithROnDiabetes(t *testing.T) {
	data, l := diabetes(t), estim.Fixed(1)
	checkPeers(t, map[string]peerCase{
		"lasso":          {linear.Lasso{Lambda: l}, data, [3]float64{204.3534091, 70.40169358, 175.66759}},
		"elastic net":    {linear.ElasticNet{Lambda: l}, data, [3]float64{204.0738707, 70.7413361, 175.4600486}},
		"ridge":          {linear.Ridge{Lambda: estim.Fixed(5)}, data, [3]float64{204.1674355, 69.80409088, 175.1148535}},
		"weighted lasso": {linear.Lasso{Lambda: l, NoScale: true}, weighted(data), [3]float64{205.3196052, 73.21842144, 177.5550845}},
		"pls":            {linear.PLS{Components: 3}, data, [3]float64{200.5818986, 70.459514, 171.4252111}},
		"pcr":            {linear.PCR{Components: 3}, data, [3]float64{195.1038301, 75.32783898, 186.2778492}},
		"forward":        {linear.Forward{Size: 5}, data, [3]float64{211.1143203, 76.39456104, 181.3660324}},
		"backward":       {linear.Backward{Size: 5}, data, [3]float64{211.1143203, 76.39456104, 181.3660324}},
		"best subset":    {linear.BestSubset{Size: 5}, data, [3]float64{201.6118625, 73.19726072, 172.3195366}},
	})
}

func TestAgreesWithROnAWideTable(t *testing.T) {
	data, l := estim.Data{X: mat.NewDense(20, 40, nil)}, estim.Fixed(0.1)
	for i := 1.0; i <= 20; i++ {
		row := data.X.Row(int(i) - 1)
		for j := 1.0; j <= 40; j++ {
			row[int(j)-1] = math.Sin(i*j*j+i*i)*(1+math.Mod(j, 3)) + math.Cos(i)
		}
		data.Y = append(data.Y, row[0]-row[1]/2+row[6]+math.Sin(i*i*i))
	}
	checkPeers(t, map[string]peerCase{
		"lasso":          {linear.Lasso{Lambda: l}, data, [3]float64{3.946363686, 1.600436706, -4.441439329}},
		"elastic net":    {linear.ElasticNet{Lambda: l}, data, [3]float64{4.192468042, 1.916911027, -4.5195262}},
		"ridge":          {linear.Ridge{Lambda: estim.Fixed(5)}, data, [3]float64{3.867497698, 2.042067341, -3.921182176}},
		"weighted lasso": {linear.Lasso{Lambda: l, NoScale: true}, weighted(data), [3]float64{4.053645179, 2.084441144, -4.59913939}},
		"pls":            {linear.PLS{Components: 3}, data, [3]float64{4.764305655, 2.368875183, -4.07548394}},
		"pcr":            {linear.PCR{Components: 3}, data, [3]float64{-0.2527453706, -0.6142817532, -1.18117294}},
		"forward":        {linear.Forward{Size: 3}, data, [3]float64{3.709115621, 1.500666362, -4.880563772}},
		"best subset":    {linear.BestSubset{Size: 3}, data, [3]float64{3.709115621, 1.500666362, -4.880563772}},
	})
}

// The values are from m <- lm(y ~ bmi + factor(1:n %% 4), weights = w), and
// predict(m, interval = "prediction", level = 0.9, weights = mean(w)).
func TestOLSAgreesWithRsStandardErrorsAndIntervals(t *testing.T) {
	data := weighted(diabetes(t))
	data.X, data.Columns = data.X.Slice(0, len(data.Y), 2, 4), []estim.Column{{}, {Levels: []string{"0", "1", "2", "3"}}}
	for i := range data.Y {
		data.X.Set(i, 1, float64((i+1)%4))
	}
	model := mustFit(t, linear.OLS{}, data)
	s := model.Summary()
	for j, want := range [][2]float64{{10.21204089, 0.6692848366}, {9.909915093, 8.358484416}, {6.745276385, 8.339673846}, {15.24502952, 8.36217934}} {
		near(t, "coefficient", s.Coefficients[j].Value, want[0], 1e-9)
		near(t, "standard error", value(s.Coefficients[j].StdErr), want[1], 1e-9)
	}
	interceptErr, _ := s.Detail("intercept_se")
	near(t, "the intercept's standard error", interceptErr, 18.52000102, 1e-9)
	intervals, err := model.Intervals(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	lower, upper, _ := intervals.Interval(data.X.Row(0), 0.9)
	near(t, "lower", lower, 108.0866351, 1e-9)
	near(t, "upper", upper, 313.7339249, 1e-9)
}
