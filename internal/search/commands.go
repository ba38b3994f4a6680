package search

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/results"
)

// port is where vLLM and TensorRT-LLM listen by default, and where SGLang is told to.
const port = "8000"

// unnamed stands in a command for a checkpoint whose name is not known.
const unnamed = "CHECKPOINT"

// command builds a results.Command.
type command struct{ results.Command }

func (c *command) add(words ...string) { c.Command = append(c.Command, words) }

func (c *command) number(flag string, value int) { c.add(flag, strconv.Itoa(value)) }

func (c *command) addIf(wanted bool, words ...string) {
	if wanted {
		c.add(words...)
	}
}

// launch is what an engine must be told, for a replica to be the one that was simulated.
type launch struct {
	results.Shape
	results.Layout
	model    string
	quantize bool // 16-bit weights to FP8, as they load
	// widenCache is set where the checkpoint asks for a narrower cache than the shape has.
	widenCache                 bool
	chunked                    bool // a prompt may span steps
	memory                     int  // the percentage of a GPU's to take; zero for the engine's own
	staticMemory               int  // the part of that for weights and cache, which is what SGLang is told
	context, sequences, tokens int  // the last two are for the whole replica
}

// addCommands gives a candidate the commands that launch it and measure it.
func (s *Search) addCommands(c *candidate) {
	l := s.launchOf(c)
	switch c.Engine {
	case "vllm":
		c.Launch = l.vllm()
	case "sglang":
		c.Launch = l.sglang()
	case "trtllm":
		c.Launch = l.trtllm()
	default:
		c.LaunchNotes = nil
	}
	if c.Measured == "" {
		c.Calibrate = s.calibrateCommand(c)
	}
}

// launchOf also notes what the user must know of the launch.
func (s *Search) launchOf(c *candidate) launch {
	note := func(format string, args ...any) { c.LaunchNotes = append(c.LaunchNotes, fmt.Sprintf(format, args...)) }
	own, limits := s.checkpoint, c.profile.Limits
	l := launch{
		Shape: c.Shape, Layout: c.layout, model: cmp.Or(own.name, unnamed), widenCache: c.KVBits > own.kvBits,
		sequences: limits.MaxSequences, tokens: limits.MaxBatchTokens, chunked: !c.profile.Scheduler.NoChunkedPrefill,
	}
	_, l.context = c.profile.LargestRequest()
	converted := !predict.AlikePrecisions(c.Precision, own.precision)
	l.quantize = c.Precision == "fp8" && predict.AlikePrecisions(own.precision, "bf16") && c.Engine != "trtllm"
	switch {
	case converted && !l.quantize:
		l.model = unnamed
		note("Replace %s with a checkpoint of the model in %s.", unnamed, c.Precision)
		if c.KVBits == 16 {
			note("If that asks for an 8-bit KV cache, the engine will use one, and not the 16 bits that were planned.")
		}
	case own.name == "":
		note("Replace %s with the model's Hugging Face name or folder.", unnamed)
	case own.guessed:
		note("The checkpoint's name is the one in the config. If yours is another, replace it.")
	}
	if gpu, known := predict.FindGPU(c.GPU); known && !gpu.Computes(c.Precision) && !c.fixed {
		note("This GPU does not compute in %s, so check that your version of the engine can widen such weights.",
			c.Precision)
	}
	if !c.fixed {
		if percent, static := s.memoryShare(c); percent > usualMemoryShare {
			l.memory, l.staticMemory = percent, static
			note("The weights leave little room: the engine must take %d%% of each GPU's memory.", l.memory)
		}
	}
	switch {
	case own.MaxContext == 0 && !c.fixed: // then the engine's own limit is the safer guess
		l.context = 0
	case l.context < own.MaxContext:
		note("The context is less than the model's own, since a replica holds no more.")
	}
	if c.fixed {
		note("A profile does not state its KV precision or its parallelism. They are inferred from its KV capacity.")
	}
	if c.GPUs > 8 {
		note("A replica of over 8 GPUs spans machines, so add the engine's settings for several nodes.")
	}
	return l
}

// perGroup divides a replica's limit among its data-parallel groups.
func (l launch) perGroup(limit int) int { return max(1, limit/l.DataParallel) }

func (l launch) vllm() results.Command {
	var c command
	c.add("vllm", "serve", l.model)
	c.number("--tensor-parallel-size", l.GPUs/l.DataParallel)
	c.addIf(l.DataParallel > 1, "--data-parallel-size", strconv.Itoa(l.DataParallel))
	c.addIf(l.ExpertParallel > 1, "--enable-expert-parallel")
	c.addIf(l.Precision == "fp32", "--dtype", "float32") // which would otherwise be narrowed
	c.addIf(l.quantize, "--quantization", "fp8")
	c.addIf(l.KVBits == 8, "--kv-cache-dtype", "fp8")
	c.addIf(l.widenCache && l.KVBits == 16, "--kv-cache-dtype", "bfloat16")
	c.addIf(l.context > 0, "--max-model-len", strconv.Itoa(l.context))
	c.addIf(l.memory > 0, "--gpu-memory-utilization", fmt.Sprint(float64(l.memory)/100))
	c.addIf(!l.chunked, "--no-enable-chunked-prefill")
	c.number("--max-num-seqs", l.perGroup(l.sequences))
	c.number("--max-num-batched-tokens", l.perGroup(l.tokens))
	return c.Command
}

// sglang counts all the GPUs as tensor parallel, and divides the batch limits among the groups itself.
func (l launch) sglang() results.Command {
	var c command
	c.add("python3", "-m", "sglang.launch_server")
	c.add("--model-path", l.model)
	c.number("--tp-size", l.GPUs)
	c.addIf(l.DataParallel > 1, "--dp-size", strconv.Itoa(l.DataParallel), "--enable-dp-attention")
	c.addIf(l.ExpertParallel > 1, "--ep-size", strconv.Itoa(l.ExpertParallel))
	c.addIf(l.Precision == "fp32", "--dtype", "float32") // which would otherwise be narrowed
	c.addIf(l.quantize, "--quantization", "fp8")
	c.addIf(l.KVBits == 8, "--kv-cache-dtype", "fp8_e4m3")
	c.addIf(l.widenCache && l.KVBits == 16, "--kv-cache-dtype", "bfloat16")
	c.addIf(l.context > 0, "--context-length", strconv.Itoa(l.context))
	c.addIf(l.staticMemory > 0, "--mem-fraction-static", fmt.Sprint(float64(l.staticMemory)/100))
	c.number("--max-running-requests", l.sequences)
	if l.chunked {
		c.number("--chunked-prefill-size", l.tokens)
	} else {
		c.number("--chunked-prefill-size", -1)
		c.number("--max-prefill-tokens", l.perGroup(l.tokens))
	}
	c.add("--enable-metrics") // for the autoscaler
	c.add("--port", port)
	return c.Command
}

func (l launch) trtllm() results.Command {
	var c command
	c.add("trtllm-serve", l.model)
	c.number("--tp_size", l.GPUs)
	c.addIf(l.DataParallel > 1, "--enable_attention_dp")
	c.addIf(l.ExpertParallel > 1, "--ep_size", strconv.Itoa(l.ExpertParallel))
	c.addIf(l.KVBits == 8, "--kv_cache_dtype", "fp8")
	c.addIf(l.context > 0, "--max_seq_len", strconv.Itoa(l.context))
	c.number("--max_batch_size", l.perGroup(l.sequences))
	c.number("--max_num_tokens", l.perGroup(l.tokens))
	c.addIf(l.chunked, "--enable_chunked_prefill")
	return c.Command
}

// calibrateCommand launches a candidate, times its starts, and probes it at the traffic's mean lengths.
func (s *Search) calibrateCommand(c *candidate) results.Command {
	totals, limits := s.traffic.Totals, c.profile.Limits
	var probe command
	probe.add("surgeplan", "calibrate")
	probe.add("--url", "http://127.0.0.1:"+port+"/v1")
	probe.add("--engine", c.Engine)
	probe.add("--gpu", c.GPU)
	probe.number("--gpus", c.GPUs)
	probe.add("--precision", c.Precision)
	probe.addIf(s.checkpoint.config != "", "--config", s.checkpoint.config)
	probe.addIf(c.KVBits == 8 || c.KVBits == 16, "--kv-bits", fmt.Sprint(c.KVBits))
	probe.number("--max-sequences", limits.MaxSequences)
	probe.number("--max-batch-tokens", limits.MaxBatchTokens)
	probe.addIf(c.Engine == "trtllm", "--chunked-prefill")
	probe.number("--input-tokens", int(max(1, totals.Input/totals.Requests)))
	probe.number("--output-tokens", int(max(1, totals.Output/totals.Requests)))
	probe.add("--out", c.Name+".toml")
	probe.addIf(c.Launch != nil, "--launch", c.Launch.String())
	return probe.Command
}
