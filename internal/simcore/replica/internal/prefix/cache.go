// Package prefix is one replica's prefix cache. It shares the KV memory of running
// requests: blocks in use are pinned, and the rest last until that memory is wanted,
// least recently used first and a prompt's tail before its head.
package prefix

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
)

// Cache starts empty. The zero value is ready to use, and must not be copied.
type Cache struct {
	entries        map[uint64]*entry
	oldest, newest *entry // of the runs that no request holds
	idle           int    // tokens from oldest to newest, private ones included
	spare          *entry
	path           []held // reused by Release
	// gaps is set once a run has been dropped uncomputed, after which others may have outlived the run before them.
	gaps bool
}

// entry is a run of blocks that have always been used together.
type entry struct {
	key     uint64
	blocks  []request.Block
	tokens  int // in memory: fewer than the blocks' once their tail is evicted
	holders int
	// private is the tokens released after this run and before the next, which no
	// request will share. An engine cannot know that, so they age the runs before them.
	private      int
	older, newer *entry
}

type held struct {
	*entry
	start int // the prompt's tokens before it
}

// Unused reports that no block was ever pinned.
func (c *Cache) Unused() bool { return c.entries == nil }

// Match returns how many tokens from the start of a prompt are cached, and how many of those are pinned.
func (c *Cache) Match(w request.Walk) (cached, pinned int) {
	for len(w.Rest) > 0 {
		e := c.entries[w.Key()]
		if e == nil {
			break
		}
		shared := w.Shares(e.blocks)
		tokens := w.Pass(shared)
		cached += min(e.tokens, tokens)
		if e.holders > 0 {
			pinned += min(e.tokens, tokens)
		}
		if e.tokens < tokens || shared < len(e.blocks) {
			break
		}
	}
	return cached, pinned
}

// Pin holds a prompt's blocks, and returns the tokens that were not pinned before.
func (c *Cache) Pin(w request.Walk) (added int) {
	for len(w.Rest) > 0 {
		e := c.entries[w.Key()]
		known := e != nil
		if !known {
			e = c.create(w.Key(), w.Rest[:c.unknown(w)])
		}
		shared := w.Shares(e.blocks)
		tokens := w.Pass(shared)
		if shared < len(e.blocks) {
			c.split(e, shared, tokens, &w)
		}
		e.holders++
		if e.holders > 1 {
			continue
		}
		if known {
			c.unlink(e)
		}
		e.tokens = tokens
		added += tokens
	}
	return added
}

// unknown returns how many blocks from a place that starts no run come before one that does.
func (c *Cache) unknown(w request.Walk) (count int) {
	if !c.gaps {
		return len(w.Rest)
	}
	for ; len(w.Rest) > 0 && c.entries[w.Key()] == nil; count++ {
		w.Pass(1)
	}
	return count
}

// split cuts a run after some blocks, which hold the given tokens and end at a place.
func (c *Cache) split(e *entry, blocks, tokens int, at *request.Walk) {
	rest := e.blocks[blocks:]
	e.blocks = e.blocks[:blocks]
	if e.tokens <= tokens && e.holders == 0 {
		return
	}
	tail := c.create(at.Branch(rest).Key(), rest)
	tail.tokens = max(0, e.tokens-tokens)
	tail.holders = e.holders
	e.tokens = min(e.tokens, tokens)
	if e.holders > 0 {
		return
	}
	tail.older, tail.newer = e.older, e
	e.older = tail
	if tail.older != nil {
		tail.older.newer = tail
	} else {
		c.oldest = tail
	}
}

// Release lets go of a request that has computed the given tokens of its prompt and
// output, and returns the tokens that are no longer pinned.
func (c *Cache) Release(w request.Walk, computed int) (freed int) {
	c.path = c.path[:0]
	for len(w.Rest) > 0 {
		e := c.entries[w.Key()]
		c.path = append(c.path, held{entry: e, start: w.Tokens})
		w.Pass(len(e.blocks))
	}
	// Private tokens that are older than every block are as good as free memory.
	if c.newest != nil && computed > w.Tokens {
		c.newest.private += computed - w.Tokens
		c.idle += computed - w.Tokens
	}
	for _, e := range slices.Backward(c.path) {
		e.holders--
		if e.holders > 0 {
			continue
		}
		freed += e.tokens
		c.gaps = c.gaps || computed-e.start < e.tokens
		e.tokens = min(e.tokens, computed-e.start)
		if e.tokens > 0 {
			c.link(e.entry)
		} else {
			c.forget(e.entry)
		}
	}
	return freed
}

// Trim evicts until what is not pinned fits in room.
func (c *Cache) Trim(room int) {
	for c.idle > room {
		e := c.oldest
		if over := c.idle - room; over < e.tokens {
			e.tokens -= over
			c.idle = room
			return
		}
		c.unlink(e)
		c.forget(e)
	}
}

func (c *Cache) create(key uint64, blocks []request.Block) *entry {
	if c.entries == nil {
		c.entries = map[uint64]*entry{}
	}
	e := c.spare
	if e == nil {
		e = new(entry)
	}
	c.spare = e.newer
	*e = entry{key: key, blocks: blocks}
	c.entries[key] = e
	return e
}

func (c *Cache) forget(e *entry) {
	delete(c.entries, e.key)
	e.newer, c.spare = c.spare, e
}

func (c *Cache) link(e *entry) {
	e.older, e.newer, e.private = c.newest, nil, 0
	if c.newest != nil {
		c.newest.newer = e
	} else {
		c.oldest = e
	}
	c.newest = e
	c.idle += e.tokens
}

func (c *Cache) unlink(e *entry) {
	c.idle -= e.tokens
	if e.older != nil {
		e.older.newer = e.newer
		e.older.private += e.private
	} else {
		c.oldest = e.newer
		c.idle -= e.private
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		c.newest = e.older
	}
}
