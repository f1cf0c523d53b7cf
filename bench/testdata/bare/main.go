// Bare is embedded without the library: it reads a file and prints how long that took.
package main

import (
	"fmt"
	"os"
	"time"
)

func main() {
	file, err := os.ReadFile(os.Args[1])
	start := time.Now()
	fmt.Println(time.Since(start).Seconds(), len(file), err)
}
