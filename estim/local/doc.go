// Package local is kernel smoothing: [NadarayaWatson] and local [Polynomial]
// regression, the conditional [Distribution] of the target, and [KernelDensity].
//
// A row xᵢ has, at the query x, the weight wᵢ·Πⱼ k((xᵢⱼ − xⱼ)/hⱼ). The kernel k is
// exp(−u²/2) by default, and each bandwidth hⱼ is in its column's own units. A category
// has instead the factor 1 where the levels match and hⱼ where they differ, or hⱼ to
// the power of their distance if they are ordered (Racine and Li, 2004).
//
// Bandwidths that are not given minimise the leave-one-out error. Memory is linear in
// the data. With one column, a prediction takes O(log n) and tuning O(n log n).
package local
