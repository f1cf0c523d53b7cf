// Kernreg fits kernel and linear regressions to a table, tunes them, and predicts
// from the result. Run kernreg --help, or see docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// commands is the grammar of the command line.
type commands struct {
	Fit      fitCommand      `cmd:"" help:"Fit a model to a table, and say how good it is."`
	Predict  predictCommand  `cmd:"" help:"Predict each row of a table from a saved model."`
	Compare  compareCommand  `cmd:"" help:"Rank the methods by cross-validation."`
	Forecast forecastCommand `cmd:"" help:"Backtest methods on a time series, and forecast it."`
	Inspect  inspectCommand  `cmd:"" help:"Describe a saved model."`
	Version  versionCommand  `cmd:"" help:"Print the version and the instruction set in use."`
}

const description = `Kernel regression that tunes itself, and says when its answer can't be trusted.

Examples:

	kernreg fit data.csv --target price --out price.model
	kernreg predict price.model new.csv --interval 0.9
	kernreg compare data.csv --target price`

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitWarned      = 3 // under --strict
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		// Work stops sooner than this, but a read or write may be blocked for good.
		time.Sleep(250 * time.Millisecond)
		stop()
		os.Exit(exitInterrupted)
	})
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out one command line, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	helped := false
	parser := kong.Must(new(commands),
		kong.Name("kernreg"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Vars{"methods": strings.Join(methodNames(), ", ")},
		kong.Groups{"settings": "Settings (what is not given is tuned):", "data": "Choosing data:", "reading": "Reading the table:"},
	)
	parsed, err := parser.Parse(spellOut(args))
	if helped {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "kernreg: %v\nSee 'kernreg %s--help'.\n", err, commandOf(err))
		return exitUsage
	}

	s := newSession(ctx, stdin, stdout, stderr)
	err = parsed.Run(s)
	s.close()
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "kernreg: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(stderr, "kernreg:", explain(err))
	if errors.Is(err, errStrict) {
		return exitWarned
	}
	return exitFailure
}

// spellOut turns the other usual ways to ask for help or the version into ours.
func spellOut(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:len(args):len(args)], "--help")
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}

// commandOf returns the subcommand, and a space, in which parsing failed.
func commandOf(err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		return parse.Context.Selected().Name + " "
	}
	return ""
}
