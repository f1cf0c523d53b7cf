// Bench measures kernreg beside the fastest of its peers, on Linux or macOS.
//
//	go run -C bench .              the speed table
//	go run -C bench . S1 latency   some of its cases, or studies
//	go run -C bench . -quick all   everything, at a few small sizes
//	go run -C bench . -list        the cases and studies
//
// Peers that are missing are installed with micromamba, from conda-forge, into
// kernreg-bench in the user's cache folder.
//
// A case is a file here that calls suite.Register, and a script in peers/.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
)

//go:embed peers
var embedded embed.FS

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	b := &suite.Bench{Out: os.Stdout}
	flag.BoolVar(&b.Quick, "quick", false, "take few and small sizes, and few runs of each")
	flag.StringVar(&b.Only, "only", "", "take only the trials whose names contain this `text`, such as n=2000")
	list := flag.Bool("list", false, "name the cases and studies")
	flag.Parse()
	if *list {
		cases, err := suite.Select([]string{"all"})
		for _, c := range cases {
			b.Printf("%-14s %s\n", c.ID, c.Title())
		}
		return err
	}
	cases, err := suite.Select(flag.Args())
	if err != nil {
		return err
	}

	// Idle peers are stopped processes, which would outlive us if a signal were not caught.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	scripts, err := fs.Sub(embedded, "peers")
	if err != nil {
		return err
	}
	if b.Peers, err = peer.NewPool(ctx, scripts); err != nil {
		return err
	}
	defer b.Peers.Close()
	b.Ctx = ctx
	return b.Run(cases)
}
