/**
 * Stands in for the host of a withheld server. It is a multicast address kept for examples (RFC 6676), so TCP refuses
 * it at once and sends nothing. A name would fail in its lookup, where the guard cannot see the attempt.
 */
export const NO_HOST = '233.252.0.1';
