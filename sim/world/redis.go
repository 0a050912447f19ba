package world

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/nodemend/nodemend/sim/simcloud"
)

// redisHook shows commands to OnRedis.
type redisHook struct{ *World }

func (redisHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h redisHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		return h.around(ctx, command.Name(), func(ctx context.Context) error { return next(ctx, command) })
	}
}

func (h redisHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		err := h.around(ctx, "pipeline", func(ctx context.Context) error { return next(ctx, commands) })
		if err != nil && commands[0].Err() == nil && commands[len(commands)-1].Err() == nil {
			commands[0].SetErr(err)
		}
		return err
	}
}

// sent marks the context of a command that is under way, so that a connection's own greeting is not shown.
type sent struct{}

func (h redisHook) around(ctx context.Context, name string, send func(context.Context) error) error {
	if h.running != nil && h.running.ctx.Err() != nil {
		return h.running.ctx.Err()
	}
	// A deadline runs in real time, and on a busy machine would make one run differ from the next.
	patient := context.WithValue(context.WithoutCancel(ctx), sent{}, true)
	if h.OnRedis == nil || ctx.Value(sent{}) != nil {
		return send(patient)
	}
	if err := h.OnRedis(name, simcloud.Before); err != nil {
		return err
	}
	reply := send(patient)
	if err := h.OnRedis(name, simcloud.After); err != nil {
		return err
	}
	return reply
}

// SnapshotRedis returns a function that puts Redis back as it is now, as a failover to a stale replica would.
func (w *World) SnapshotRedis() (restore func()) {
	server := w.Redis
	var writes []func() error
	for _, key := range server.Keys() {
		writes = append(writes, w.copyOf(key)...)
		if ttl := server.TTL(key); ttl > 0 {
			writes = append(writes, func() error { server.SetTTL(key, ttl); return nil })
		}
	}
	return func() {
		server.FlushAll()
		for _, write := range writes {
			w.check(write())
		}
	}
}

// copyOf returns the writes that make a key again.
func (w *World) copyOf(key string) (writes []func() error) {
	server := w.Redis
	each := func(names []string, err error) []string {
		w.check(err)
		return names
	}
	switch kind := server.Type(key); kind {
	case "string":
		value, err := server.Get(key)
		w.check(err)
		writes = append(writes, func() error { return server.Set(key, value) })
	case "hash":
		for _, field := range each(server.HKeys(key)) {
			value := server.HGet(key, field)
			writes = append(writes, func() error { server.HSet(key, field, value); return nil })
		}
	case "set":
		for _, member := range each(server.Members(key)) {
			writes = append(writes, func() error { _, err := server.SetAdd(key, member); return err })
		}
	case "list":
		for _, item := range each(server.List(key)) {
			writes = append(writes, func() error { _, err := server.Push(key, item); return err })
		}
	case "zset":
		scores, err := server.SortedSet(key)
		w.check(err)
		for member, score := range scores {
			writes = append(writes, func() error { _, err := server.ZAdd(key, score, member); return err })
		}
	default:
		w.test.Fatalf("a snapshot can't hold the %s %s", kind, key)
	}
	return writes
}
